"""The commands that turn markets into tables."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, overload

from ._flags import Words, flag_name, flags_of, text_of
from ._native import Frame, Job
from ._table import Table
from ._types import Source

Market: TypeAlias = Source | Sequence[Source]
OUTPUT = "<output>"


@overload
def read(source: Market, /, *, batch_rows: None = None, **flags: Any) -> Table: ...
@overload
def read(source: Market, /, *, batch_rows: int, **flags: Any) -> Iterator[Table]: ...
def read(
    source: Market, /, *, batch_rows: int | None = None, **flags: Any
) -> Table | Iterator[Table]:
    """The rows of vendors' files, a store, tables, or a run's results, in time order.

    Keywords are the flags of `tickgate generate` and `tickgate dump`, such as `symbols`, `from_`
    and `to`. Of a market with several kinds of row, `kind` chooses "trade", "quote" or
    "option-quote". With `batch_rows` it gives tables of at most so many rows, one by one.
    """
    is_one = not isinstance(source, list | tuple)
    is_dump = is_one and all(flag_name(keyword) in flags_of("dump") for keyword in flags)
    command = "dump" if is_dump else "generate"
    words = Words(command, flags if is_dump else {"output": OUTPUT, **flags})
    return _answer(command, words, words.paths("source", source), batch_rows)


@overload
def run(market: Market | None = None, *, batch_rows: None = None, **flags: Any) -> Table: ...
@overload
def run(market: Market | None = None, *, batch_rows: int, **flags: Any) -> Iterator[Table]: ...
def run(
    market: Market | None = None, *, batch_rows: int | None = None, **flags: Any
) -> Table | Iterator[Table]:
    """Prices `requests=`, or a book of `contracts=`, against a market: a row for each result.

    Keywords are the flags of `tickgate run`. With `output=` the rows go to that file instead.
    With `batch_rows` it gives tables of at most so many rows, one by one.
    """
    words = Words("run", {"market": market, "output": OUTPUT, **flags})
    return _answer("run", words, [], batch_rows)


@overload
def query(
    name: str | os.PathLike[str], /, market: Market, *, batch_rows: None = None, **flags: Any
) -> Table: ...
@overload
def query(
    name: str | os.PathLike[str], /, market: Market, *, batch_rows: int, **flags: Any
) -> Iterator[Table]: ...
def query(
    name: str | os.PathLike[str], /, market: Market, *, batch_rows: int | None = None, **flags: Any
) -> Table | Iterator[Table]:
    """The first output of a built-in query, such as "bars", or of a query's file.

    Keywords are the flags of `tickgate query`, and any other is one of the query's settings, such
    as `interval="5m"`. `also=["jumps"]` keeps further outputs in the table's `also`.
    With `batch_rows` it gives tables of at most so many rows, one by one.
    """
    known = flags_of("query")
    settings = {key: flags.pop(key) for key in list(flags) if flag_name(key) not in known}
    also = flags.get("also") or []
    also = [] if isinstance(also, dict) else [also] if isinstance(also, str) else also
    kept = [output for output in also if "=" not in output]
    if kept:
        flags["also"] = [f"{it}=<{it}>" if it in kept else it for it in also]
    words = Words("query", {"market": market, "output": OUTPUT, **flags})
    words.words += [f"--set={key}={text_of(it)}" for key, it in settings.items() if it is not None]
    return _answer("query", words, [os.fspath(name)], batch_rows, kept)


@overload
def risk(market: Market, positions: Source, *, batch_rows: None = None, **flags: Any) -> Table: ...
@overload
def risk(
    market: Market, positions: Source, *, batch_rows: int, **flags: Any
) -> Iterator[Table]: ...
def risk(
    market: Market, positions: Source, *, batch_rows: int | None = None, **flags: Any
) -> Table | Iterator[Table]:
    """The value, profit and Greeks of positions, by time, account and symbol.

    Keywords are the flags of `tickgate risk`. With `spot_shocks`, `vol_shocks` or
    `scenarios_out=True`, the table's `also["scenarios"]` has each scenario's change in value.
    With `batch_rows` it gives tables of at most so many rows, one by one.
    """
    if flags.get("spot_shocks") is not None or flags.get("vol_shocks") is not None:
        flags.setdefault("scenarios_out", True)
    kept = keep(flags, "scenarios")
    words = Words("risk", {"market": market, "positions": positions, "output": OUTPUT, **flags})
    return _answer("risk", words, [], batch_rows, kept)


def keep(flags: dict[str, Any], name: str) -> list[str]:
    """Has the flag for a further table's file, if it is True, name a table in memory."""
    if flags.get(f"{name}_out") is not True:
        return []
    flags[f"{name}_out"] = f"<{name}>"
    return [name]


def start(
    command: str,
    words: Words,
    operands: Sequence[str],
    batch_rows: int | None = None,
    also: Sequence[str] = (),
) -> Job:
    outputs = [OUTPUT, *(f"<{name}>" for name in also)]
    return Job(command, words.end_with(operands), words.tables, outputs, batch_rows)


def finish(job: Job, shape: tuple[int, ...] | None = None) -> Table:
    """The job's table, which has no columns if it went to a file."""
    frames = dict(iter(job.next, None))
    table = Table(frames.pop(OUTPUT, Frame([], 0)), job.notes, shape)
    table.also = {name[1:-1]: Table(frame) for name, frame in frames.items()}
    return table


def _answer(
    command: str,
    words: Words,
    operands: Sequence[str],
    batch_rows: int | None,
    also: Sequence[str] = (),
) -> Table | Iterator[Table]:
    if batch_rows is None:
        return finish(start(command, words, operands, None, also))
    if batch_rows < 1:
        raise ValueError(f"batch_rows is {batch_rows}, and must be 1 or more")
    if also:
        raise ValueError(f"with batch_rows, the table of {also[0]} needs a file to go to")
    return _Batches(start(command, words, operands, batch_rows))


class _Batches:
    """Unlike a generator, it does not end as if it were whole when it is used after an error."""

    def __init__(self, job: Job) -> None:
        # Bad input is raised here, and not in the caller's loop.
        self._job, self._pid, self._first = job, os.getpid(), job.next()

    def __iter__(self) -> "_Batches":
        return self

    def __next__(self) -> Table:
        if os.getpid() != self._pid:
            raise RuntimeError("batches can be read only in the process that asked for them")
        batch, self._first = self._first or self._job.next(), None
        if batch is None:
            raise StopIteration
        return Table(batch[1], self._job.notes)
