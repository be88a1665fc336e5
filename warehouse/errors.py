"""The exceptions that users are meant to see."""


class RecsysError(Exception):
    """A problem the user can fix. Its message names the cause and the fix."""


class OptionError(RecsysError):
    """A load that other options would let through. `fix` is the likeliest of those."""

    def __init__(self, message: str, /, **fix: object) -> None:
        super().__init__(message)
        self.fix = fix


class EmptyWarehouseError(RecsysError):
    """No log has been loaded."""


class BusyError(RecsysError):
    """Nothing is wrong with the call, and it may work later."""


class LockedError(BusyError):
    """Another process held the warehouse for longer than a command waits."""

    def __init__(self, file: object, holder: str) -> None:
        super().__init__(f"{file} is in use by {holder}. Close that, then try again.")
        self.holder = holder
