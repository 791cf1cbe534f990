"""Commands around tests/programs/endings.cu, whose reports must agree with their exit status."""

import functools
import json
import os
import tempfile
from pathlib import Path

from binding import ROOT
from cases import gridstride

SOURCE = ROOT / "tests" / "programs" / "endings.cu"


@functools.cache
def built():
    """The folder, which lasts as long as this process and which any user can read."""
    folder = tempfile.TemporaryDirectory()
    os.chmod(folder.name, 0o755)
    done = gridstride("nvcc", "--one-ptx", "-G", SOURCE, "-o", Path(folder.name, "m"))
    assert done.returncode == 0, done.stderr
    return folder


def program():
    return Path(built().name, "m")


def agreed(folder, status, text):
    """Checks that the text, the JSON and the SARIF agree. Gives the codes of the JSON's reasons."""
    summary = json.loads((folder / "found.json").read_text())["summary"]
    (invocation,) = json.loads((folder / "found.sarif").read_text())["runs"][0]["invocations"]
    codes = [reason["code"] for reason in summary["reasons"]]
    gaps = [reason for reason in summary["reasons"] if reason["code"] != "errors"]
    assert summary["exit_status"] == invocation["exitCode"] == status, text
    assert summary["passed"] == (status == 0) == (not codes), text
    assert invocation["executionSuccessful"] == (not gaps)
    assert sorted(
        (each["level"], each["descriptor"]["id"], each["message"]["text"])
        for each in invocation["toolExecutionNotifications"]
    ) == sorted(
        (level, reason["code"], reason["message"])
        for level, reasons in (("error", gaps), ("note", summary["notes"]))
        for reason in reasons
    )
    if "not-run" not in codes:
        assert all(reason["message"] in text for reason in gaps + summary["notes"]), text
    return codes


def report_options(folder):
    return ["--json", str(folder / "found.json"), "--sarif", str(folder / "found.sarif")]


def checked(folder, *words, **environment):
    """The finished check, with the `codes` of its reasons. $m is the program."""
    done = gridstride(
        "check", *report_options(folder), *words, cwd=folder, m=program(), **environment
    )
    done.codes = agreed(folder, done.returncode, done.stderr)
    return done


def script(folder, text, *options, **environment):
    """A sound run comes first, and the shell hides the script's own status."""
    return checked(folder, *options, "--", "sh", "-c", f"$m sound; {text}\ntrue", **environment)


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
