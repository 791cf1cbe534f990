"""Where the library and the command are, in a wheel or in a build folder."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _core

_FOLDER = Path(_core.library_path()).resolve().parent


def command() -> Path:
    """The path of the `gridstride` command."""
    return _FOLDER / "gridstride"


def files() -> Path:
    """The folder of the command's data."""
    return _FOLDER / "gridstride-files"


def main() -> NoReturn:
    """Replaces this process by the command, with the same arguments."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execv(command(), [str(command()), *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"gridstride: cannot run {command()}: {error.strerror}")
