"""Option prices, volatility surfaces and risk, with the bits of the `tickgate` command.

`price` values options. `read`, `run`, `query`, `surface` and `risk` do what the commands do, on
paths or tables. `Engine` takes events one at a time, and `Client` talks to a running service.

A command's flags are keywords: `--skip-bad` is `skip_bad=True`, `--from` is `from_`, a list gives
several values, and a dict gives `NAME=VALUE` pairs. Wherever a flag names a file to read, a table
will do. Bad input raises `ValueError`, and doubtful input gives an `InputWarning`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._client import Client
    from ._engine import Engine
    from ._jobs import query, read, risk, run
    from ._messages import InputWarning
    from ._price import price
    from ._surface import Surface, surface
    from ._table import Table

__all__ = [
    "Client",
    "Engine",
    "InputWarning",
    "Surface",
    "Table",
    "__version__",
    "price",
    "query",
    "read",
    "risk",
    "run",
    "surface",
]

if not TYPE_CHECKING:
    _MODULES = ["_client", "_engine", "_jobs", "_messages", "_price", "_surface", "_table"]

    def __getattr__(name: str) -> object:
        # The command starts here too, and must not get numpy's threads on its cores.
        if name not in __all__:
            raise AttributeError(f"module 'tickgate' has no attribute {name!r}")
        for module in _MODULES:
            members = vars(import_module(f".{module}", __name__))
            globals().update({it: members[it] for it in __all__ if it in members})
        # With this function here, the interpreter takes its slow path to every attribute.
        globals().pop("__getattr__", None)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
