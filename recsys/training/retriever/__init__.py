"""The networks that turn a request into a vector, and how each is trained."""
