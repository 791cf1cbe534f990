"""Running `gridstride check` and `profile`, and reading what they write."""

import json
import tempfile
from pathlib import Path

from cases import gridstride


def observed(verb, *words, **environment):
    """The finished process, with its JSON as `report`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        done = gridstride(verb, "--timeout=200", "--json", path, *words, **environment)
        assert path.exists(), done.stderr
        done.report = json.loads(path.read_text())
    assert done.report["schema"] == 1
    return done


def check(*words, **environment):
    done = observed("check", *words, **environment)
    done.findings = done.report["findings"]
    done.kinds = [finding["kind"] for finding in done.findings]
    return done


def cited(finding, source):
    return {at["line"] for at in finding["locations"] if Path(at["file"]).name == source.name}


def marked(source, mark):
    lines = source.read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if line.endswith(mark)}
