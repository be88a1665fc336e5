"""The rankers, the labelled lists that they learn from, and how each is trained."""
