"""The `tickgate` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    """Does what the command line says, and gives the exit code."""
    # Python's handler would wait for the command to return.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(os.path.abspath(sys.argv[0]), ["tickgate", *sys.argv[1:]])
