"""The exceptions that users are meant to see."""


class RecsysError(Exception):
    """A problem the user can fix. Its message names the cause and the fix."""


class EmptyWarehouseError(RecsysError):
    """No log has been loaded."""


class LockedError(RecsysError):
    """Another process held the warehouse for longer than a command waits."""
