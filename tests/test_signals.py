"""A signal to the command reaches all that the command has started."""

import os
import signal
import subprocess
import time

import pytest
from binding import BUILD
from cases import gridstride, run, without_preload
from endings import agreed, is_running, program, report_options

pytestmark = pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer takes the signals")

# Each of the three grandchildren prints its id. One of them is in a session of its own.
FAMILY = """
    $m sound
    sh -c 'echo $$; exec sleep 60' &
    setsid sh -c 'echo $$; exec sleep 60' &
    sh -c 'echo $$; exec sleep 60'
    true
"""


def start(*words, **environment):
    return subprocess.Popen(
        [BUILD / "gridstride", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env={**without_preload(os.environ), "m": str(program()), **environment},
    )


def stop(process, number, family_size):
    """Sends the signal once they have all started, and gives the standard error."""
    family = [int(process.stdout.readline()) for _ in range(family_size)]
    process.send_signal(number)
    errors = process.communicate(timeout=30)[1]
    assert not any(map(is_running, family))
    return errors


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
@pytest.mark.parametrize("verb", ["run", "check"])
def test_grandchildren_end(tmp_path, verb, number):
    options = report_options(tmp_path) if verb == "check" else []
    with start(verb, *options, "--", "sh", "-c", FAMILY) as process:
        errors = stop(process, number, 3)
    assert process.returncode == -number
    if verb == "check":
        assert agreed(tmp_path, 128 + number, errors) == ["interrupted"]


@pytest.mark.parametrize("action", ["''", "'exit 0'"])
def test_a_cancelled_check_ends_and_fails_whatever_the_command_does(tmp_path, action):
    words = "--", "sh", "-c", f"trap {action} TERM; {FAMILY}"
    with start("check", *report_options(tmp_path), *words) as process:
        errors = stop(process, signal.SIGTERM, 3)
    assert process.returncode == -signal.SIGTERM
    assert agreed(tmp_path, 128 + signal.SIGTERM, errors) == ["interrupted"]


@pytest.mark.parametrize("verb", ["check", "nvcc"])
def test_the_compilers_processes_end(tmp_path, verb):
    compiler, source, scratch = tmp_path / "g++", tmp_path / "a.cu", tmp_path / "scratch"
    compiler.write_text(f"#!/bin/sh\ntrap '' TERM\necho $$ > {tmp_path}/id\nexec sleep 60\n")
    compiler.chmod(0o755)
    source.write_text("int main() {}")
    scratch.mkdir()
    with start(verb, source, NVCC_CCBIN=str(compiler), TMPDIR=str(scratch)) as process:
        while process.poll() is None and not (tmp_path / "id").exists():
            time.sleep(0.02)
        stop(process, signal.SIGTERM, 0)
    assert process.returncode == -signal.SIGTERM
    assert not is_running(int((tmp_path / "id").read_text()))
    assert not list(scratch.glob("gridstride-*"))


def test_run_is_otherwise_transparent():
    assert gridstride("run", "--", "sh", "-c", "kill -ABRT $$").returncode == -signal.SIGABRT
    text = "trap 'exit 5' USR1; kill -USR1 $PPID; while :; do sleep 0.05; done"
    assert gridstride("run", "--", "sh", "-c", text).returncode == 5
    text = "kill -HUP $PPID; sleep 0.2; exit 6"
    assert run("nohup", BUILD / "gridstride", "run", "--", "sh", "-c", text).returncode == 6


def test_sigkill_takes_the_first_process_along():
    with start("run", "--", "sh", "-c", "echo $$; exec sleep 60") as process:
        first = int(process.stdout.readline())
        process.kill()
        process.communicate(timeout=30)  # which waits for all who hold the pipe
    time.sleep(0.1)
    assert not is_running(first)
