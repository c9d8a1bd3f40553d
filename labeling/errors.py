"""The exception for mistakes that a user can put right."""

from collections.abc import Iterable


class UserError(ValueError):
    """Shown as it stands, with no traceback. `problems` holds one line for each row at fault."""

    def __init__(self, message: str, problems: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n  ".join([self.message, *self.problems])


class Conflict(UserError):
    """The request was sound, but what is stored has moved on."""
