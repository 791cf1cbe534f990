"""Checks kernels for races, bad accesses and other bugs, as `gridstride check` does."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator

from . import _core


@dataclasses.dataclass(frozen=True)
class Location:
    """A source location that a finding points to.

    Its `role` is "side" for an access or call that takes part in the finding, "caller" for a call
    that led to the side before it, or "note".
    """

    file: str
    line: int
    column: int
    message: str
    text: str
    role: str


@dataclasses.dataclass(frozen=True)
class Finding:
    """A problem that happened `count` times. The other fields describe the first time."""

    kind: str
    severity: str
    message: str
    hint: str
    kernel: str
    variable: str
    count: int
    locations: tuple[Location, ...] = ()


@dataclasses.dataclass
class Report:
    """What a check found, with errors first. `text` is the whole report, as the command prints
    it."""

    findings: tuple[Finding, ...] = ()
    errors: int = 0
    warnings: int = 0
    hidden: int = 0
    suppressed: int = 0
    kernels_checked: int = 0
    kernels_refused: int = 0
    text: str = ""

    @property
    def passed(self) -> bool:
        """Whether kernels ran, none was refused, and there is no error."""
        return self.kernels_checked > 0 and not self.kernels_refused and not self.errors


@contextlib.contextmanager
def check(
    *,
    strict: bool = False,
    show_headers: bool = False,
    optimize: bool = False,
    leaks: bool = False,
    suppressions: str | os.PathLike[str] | None = None,
) -> Iterator[Report]:
    """Checks everything that the simulator runs, for any thread, inside `with check() as report:`.

    The report is filled in when the block ends. Modules that are compiled inside the block get -G,
    unless `optimize` is set. `strict` reports what is otherwise tolerated, and makes warnings
    errors. `show_headers` reports findings that lie wholly in the toolkit's headers. `leaks`
    reports memory that is allocated in the block and not freed. `suppressions` is the path of a
    suppression file.
    """
    path = None if suppressions is None else os.fspath(suppressions)
    _core.check_begin(path, strict, show_headers, optimize, leaks)
    report = Report()
    try:
        yield report
    finally:
        findings, totals = _core.check_end()
        vars(report).update(totals)
        report.findings = tuple(
            dataclasses.replace(Finding(*fields), locations=tuple(Location(*at) for at in where))
            for fields, where in findings
        )
