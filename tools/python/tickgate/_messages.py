"""What the package raises and warns of."""

import inspect
import warnings


class InputWarning(UserWarning):
    """An input may not mean what it is taken for. With `strict=True` it is refused instead."""


class MissingFileError(FileNotFoundError, ValueError):
    """A path names no file, which is both an error of the system and bad input."""


def warn(text: str) -> None:
    """Warns at the caller's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, InputWarning, stacklevel=level)
