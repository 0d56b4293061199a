"""The errors that reach users."""

from typing import Any


class MatchproofError(Exception):
    """Base of every error that matchproof raises on purpose."""


class InputError(MatchproofError, ValueError):
    """Bad input. The message names the place and the cause."""


class Mismatch(MatchproofError, AssertionError):
    """A function does not match its formula at `inputs`. If nothing could be tested, `inputs` is None."""

    def __init__(
        self, message: str, *, inputs: dict[str, Any] | None = None, expected: Any = None, returned: Any = None
    ) -> None:
        super().__init__(message)
        self.inputs, self.expected, self.returned = inputs, expected, returned


class InternalError(MatchproofError):
    """A fault in matchproof itself, such as a proof and a counterexample for one claim."""


def first_line(error: BaseException) -> str:
    """The first line of another library's error, or the name of its type if it has no message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
