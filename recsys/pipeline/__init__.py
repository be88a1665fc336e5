"""The one path from requests to lists. Training, evaluation, batch runs and serving all take it."""
