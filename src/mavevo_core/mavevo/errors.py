"""The failures that users meet, and the exit status of each."""


class InputError(ValueError):
    """A file, option or folder cannot be used as given."""


class RunError(RuntimeError):
    """Valid work could not be finished."""


class StoppedError(RunError):
    """The user stopped a study, and its progress is saved."""


EXPECTED = (InputError, RunError, OSError, MemoryError)


def exit_status(error: BaseException) -> int:
    return 2 if isinstance(error, InputError) else 1
