"""Many lists in one go, in this process or on Ray, with their stages recorded as a run."""
