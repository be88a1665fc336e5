"""A trained model, on disk and at run time: its folder, networks and vectors. Fitting is in `training`."""
