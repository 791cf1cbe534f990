"""`python -m gridstride` runs the `gridstride` command."""

from ._native import main

main()
