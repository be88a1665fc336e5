"""Logs to try the product on: MovieLens, its download, and synthetic ones."""
