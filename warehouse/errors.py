"""The one exception that users are meant to see."""


class RecsysError(Exception):
    """A problem the user can fix. Its message names the cause and the fix."""
