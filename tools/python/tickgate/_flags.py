"""Keywords as the words of a command line."""

import datetime
import difflib
import functools
import os
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._columns import is_numpy_time, spell
from ._frames import frame_of, is_path

flags_of = functools.cache(_native.flags)


def flag_name(keyword: str) -> str:
    return keyword.rstrip("_").replace("_", "-")


def require_known(keywords: Iterable[str], columns: Collection[str], command: str = "") -> None:
    """Refuses a keyword that is neither one of `columns` nor a flag of `command`."""
    flags = flags_of(command) if command else {}
    for keyword in keywords:
        if keyword not in columns and flag_name(keyword) not in flags:
            names = [*columns, *(flag.replace("-", "_") for flag in flags)]
            hint = "".join(f"; is it {it}?" for it in difflib.get_close_matches(keyword, names, 1))
            raise TypeError(f"{keyword!r} is not a keyword here{hint}")


class Words:
    """A command's flags, and the tables that stand among them for files."""

    def __init__(self, command: str, keywords: Mapping[str, Any]) -> None:
        self.words: list[str] = []
        self.tables: dict[str, _native.Frame] = {}
        self.has_zone = keywords.get("tz") is not None
        require_known(keywords, [], command)
        known = flags_of(command)
        for keyword, value in keywords.items():
            flag = flag_name(keyword)
            if value is None or value is False or value is np.False_:
                continue
            takes, repeats = known[flag]
            if takes is None and (value is True or value is np.True_):
                self.words.append(f"--{flag}")
                continue
            values = self.paths(keyword, value) if takes == "FILE" else _texts(value)
            if len(values) != 1 and not (values and repeats):
                # No flag at all would mean every symbol, or the usual shocks.
                wanted = "one or more" if repeats else "one"
                raise ValueError(f"{keyword} has {len(values)} values, and takes {wanted}")
            self.words += [f"--{flag}={text}" for text in values]

    def paths(self, name: str, sources: Any) -> list[str]:
        """One for each path or table. Messages call a table `<name>`."""
        if isinstance(sources, list | tuple):
            each = (self.paths(f"{name}[{nth}]", source) for nth, source in enumerate(sources))
            return [path for paths in each for path in paths]
        if is_path(sources):
            return [os.fspath(sources)]
        try:
            self.tables[f"<{name}>"] = frame_of(sources, {}, self.has_zone)[0]
        except (TypeError, ValueError) as error:
            error.add_note(f"It was given as {name}.")
            raise
        return [f"<{name}>"]

    def end_with(self, operands: Iterable[str]) -> list[str]:
        return [*self.words, "--", *operands]


def text_of(value: Any) -> str:
    """One value, as a flag takes it."""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        # One of pandas has nanoseconds of its own.
        exact = value.to_numpy() if hasattr(value, "to_numpy") else np.timedelta64(value)
        return f"{exact // np.timedelta64(1, 'ns')}ns"
    if is_numpy_time(value):
        return str(np.datetime_as_string(value, unit="ns", timezone="UTC"))
    if isinstance(value, bool):
        return str(value).lower()
    return os.fspath(value) if is_path(value) else spell(value) or "NaN"


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={text_of(it)}" for name, it in value.items()]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [text_of(value)]
    return [text_of(it) for it in value]
