"""The error that users see, and gathering many of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


class UserError(Exception):
    """A fault in the user's input or set-up. Commands print it without a traceback.

    The message gives the place (``file:line``), the cause and the remedy.
    """


class MissingTool(UserError):
    """The input may be sound, but a program that reads it is not installed."""


@contextmanager
def gathering() -> Iterator[list[str]]:
    """Within this, readers note each fault in the list and go on as far as they can."""
    faults: list[str] = []
    token = _gathered.set(faults)
    try:
        with skippable():
            yield faults
    finally:
        _gathered.reset(token)


def fault(message: str) -> None:
    """Raise, unless faults are being gathered."""
    if (faults := _gathered.get()) is None:
        raise UserError(message) from None
    faults.append(message)


@contextmanager
def skippable() -> Iterator[None]:
    """While faults are being gathered, one in this block ends the block alone."""
    try:
        yield
    except UserError as error:
        if _gathered.get() is None:
            raise
        fault(str(error))
