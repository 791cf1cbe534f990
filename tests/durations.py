"""A pytest plug-in that records the CPU time of each test, with that of the programs that it runs.

Unlike the time on the clock, this hardly changes when other work shares the machine. A test that is
the first to need a fixture, or an entry of the compile cache, pays for it.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

FILES_SHOWN = 10


def cpu_seconds():
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


class Recorder:
    """Tests are measured in pytest-xdist's workers, whose reports come to the main process."""

    def __init__(self, path):
        self.path = path
        self.seconds = Counter()
        self.measured_until = 0

    def pytest_runtest_logstart(self):
        self.measured_until = cpu_seconds()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        report = yield
        now = cpu_seconds()
        report.cpu_seconds = now - self.measured_until
        self.measured_until = now
        return report

    def pytest_runtest_logreport(self, report):
        # The report of a worker that crashed has no time.
        self.seconds[report.nodeid] += getattr(report, "cpu_seconds", 0)

    def pytest_terminal_summary(self, terminalreporter):
        rows = [f"{seconds:7.2f} {test}\n" for test, seconds in self.seconds.most_common()]
        self.path.write_text("".join(rows))
        by_file = Counter()
        for test, seconds in self.seconds.items():
            by_file[test.partition("::")[0]] += seconds
        terminalreporter.section(f"the slowest files, of {by_file.total():.0f} s of CPU time")
        for file, seconds in by_file.most_common(FILES_SHOWN):
            terminalreporter.line(f"{seconds:5.0f} s {file}")
        terminalreporter.line(f"Each test's time is in {self.path}.")


def pytest_addoption(parser):
    parser.addoption("--cpu-times", type=Path, help="write each test's CPU time to this file")


def pytest_configure(config):
    if path := config.getoption("cpu_times"):
        config.pluginmanager.register(Recorder(path))
