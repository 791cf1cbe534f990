"""Python runs this at start-up under `gridstride run`, which puts its folder on PYTHONPATH.

It installs the hooks, takes its folder off sys.path, and then runs any sitecustomize that it hides.
"""

import importlib
import os
import sys


def _start() -> None:
    folder = os.path.dirname(os.path.abspath(__file__))
    others = [entry for entry in sys.path if os.path.abspath(entry) != folder]

    # The folder is a link. Reports tell our frames from the user's by where it leads.
    sys.path[:] = [os.path.realpath(folder), *others]
    importlib.import_module("gridstride_hooks").install()
    sys.path[:] = others

    own = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)  # the one that this hides
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


_start()
