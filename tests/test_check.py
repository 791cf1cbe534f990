"""`gridstride check` as a command, and the same checks through the API."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from binding import BUILD, ROOT, Error, Module, P, Stream, call, checking
from cases import FULL, QUICKLY, full_only, full_only_if, gridstride, without_preload
from reports import check, cited, marked

PROGRAMS = ROOT / "tests" / "programs"
MODES = PROGRAMS / "modes.cu"


def modes(*names, options=()):
    return check(*options, MODES, "--", *names)


def first_lines(done):
    return {finding["locations"][0]["line"] for finding in done.findings}


def lines(*marks):
    return set().union(*(marked(MODES, f"// {mark}") for mark in marks))


@pytest.mark.parametrize(
    "names, options, status, words",
    [
        ("sound", [], 0, "0 errors, 0 warnings; 1 kernel checked, 0 refused, 8 never launched"),
        ("sound fail", [], 9, "0 errors"),
        ("racy", [], 1, "1 error, 0 warnings"),
        ("racy fail", [], 9, "1 error"),
        ("sound leak", [], 0, "0 errors, 1 warning"),
        ("sound leak", ["--strict"], 1, "1 error, 0 warnings"),
        ("nothing", [], 1, "no kernel ran"),
        ("sound unsupported", [], 1, "could not check unsupported: .*tex.2dms(.|\n)*1 refused"),
        ("racy crash", [], 128 + signal.SIGSEGV, "ended by a signal(.|\n)*1 error"),
        ("trap sound", [], 1, "a launch failed with cudaErrorLaunchFailure(.|\n)*1 error"),
    ],
)
def test_the_exit_status_and_the_summary(names, options, status, words):
    if "crash" in names and "LD_PRELOAD" in os.environ:
        pytest.skip("a sanitizer takes the signal")
    done = modes(*names.split(), options=options)
    assert done.returncode == status and re.search(words, done.stderr), done.stderr


def test_a_report_has_both_sides_the_element_and_a_fix():
    done = modes("racy", "racy")
    (finding,) = done.findings
    assert (finding["kernel"], finding["variable"], finding["count"]) == ("racy", "data", 62)
    assert [at["message"] for at in finding["locations"]] == [
        "thread 0 of block 0 writes data[0]",
        "thread 1 of block 0 writes data[0]",
    ]
    assert "cudaMalloc(&data" in finding["notes"][0]["text"]
    assert "| *data = threadIdx.x;" in done.stderr and "help: " in done.stderr
    assert modes("racy", "racy").stderr == done.stderr


def test_checking_goes_on_after_each_kind():
    done = modes("stuck", "many")
    assert sorted(done.kinds) == ["deadlock", "out-of-bounds", "race", *["uninitialized"] * 2]
    assert first_lines(done) == lines("stuck", "past", "first", "unset", "printed")


@pytest.mark.parametrize("way", [[], ["--optimize"]][: 1 + FULL], ids=str)
def test_only_strict_reports_the_two_idioms(way):
    assert not modes("idioms", options=way).findings
    done = modes("idioms", options=[*way, "--strict"])
    assert done.kinds == ["race", "race"]
    assert all(cited(finding, MODES) & lines("seed", "flag") for finding in done.findings)


def test_the_host_may_wait_in_ways_of_its_own():
    done = modes("other-ways")
    assert (done.stdout, done.findings, done.returncode) == ("7111\n", [], 0), done.stderr


def test_a_forked_child_answers_for_itself():
    done = modes("racy", "fork", "racy", "many")
    assert sorted(f["count"] for f in done.findings if f["kind"] == "race") == [31, 62]
    assert "leak" not in done.kinds


def test_findings_outlive_a_timeout_and_an_interrupt():
    modes("sound")
    done = modes("endless", options=["--timeout", "1"])
    assert done.returncode == 124 and first_lines(done) == lines("endless")
    command = [BUILD / "gridstride", "check", MODES, "--", "endless"]
    gridstride(*command[1:-1], "sound")  # without --timeout, it is another build
    environment = without_preload(os.environ)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        time.sleep(3)
        process.send_signal(signal.SIGINT)
        assert "[race]" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(
    "rule, is_matched",
    [
        ("race racy", True),
        ("\ufeff# mine\r\n\r\n* rac?  # why\r\n", True),
        (f"race programs/modes.cu:{min(lines('race'))}", True),
        ("race:data", True),
        ("race modes.cu:1", False),
        ("leak racy", False),
    ],
)
def test_suppressions(tmp_path, rule, is_matched):
    (tmp_path / "rules").write_bytes(rule.encode())
    done = modes("racy", options=["--suppressions", tmp_path / "rules"])
    assert (done.returncode, done.report["summary"]["suppressed"]) == (not is_matched, is_matched)
    assert ("rules:1: this suppression matched nothing" in done.stderr) != is_matched


@pytest.mark.parametrize(
    "words, message",
    [
        (["--suppressions", "typo"], "typo:2: 'rase' is not a kind"),
        (["--suppressions", "bare"], "bare:1: a kernel, .* must follow 'race'"),
        (["--suppressions", "missing"], "missing: No such file"),
        (["--json", "no/folder/x.json"], "no/folder/x.json"),
        (["--json", "kept.cu"], "would replace the source kept.cu"),
        (["--sarif", "."], "directory"),
        (["--optimize", "-G"], "cannot be used together"),
        (["--device", "cuda"], "only the simulator"),
    ],
)
def test_mistakes_are_refused_before_the_run(tmp_path, words, message):
    for name, text in {"typo": "\nrase x", "bare": "race", "kept.cu": "mine"}.items():
        (tmp_path / name).write_text(text)
    done = gridstride("check", *words, "--", "touch", "ran", cwd=tmp_path)
    assert done.returncode and re.search(message, done.stderr), done.stderr
    assert not (tmp_path / "ran").exists() and (tmp_path / "kept.cu").read_text() == "mine"


@full_only
def test_a_command_gathers_every_process(tmp_path):
    shutil.copy(MODES, tmp_path)
    rules = (
        "test: a\n\t./a racy\n\t./a racy leak\n\t./a sound\n\trm a\na:\n\tnvcc -O2 modes.cu -o a\n"
    )
    (tmp_path / "Makefile").write_text(rules)
    done = check("--", "make", "test", cwd=tmp_path)
    assert [(f["kind"], f["count"]) for f in done.findings] == [("race", 62), ("leak", 1)]
    assert done.returncode == 1 and all(cited(finding, MODES) for finding in done.findings)
    states = {kernel["name"]: kernel["state"] for kernel in done.report["kernels"]}
    assert (states["sound"], states["racy"], states["stuck"]) == (
        *["checked"] * 2,
        "never-launched",
    )


def test_odd_names_and_text_stay_text(tmp_path):
    source = tmp_path / "my folder" / "é $x.cu"
    source.parent.mkdir()
    source.write_bytes(
        b"__global__ void k(int *x) { *x = threadIdx.x; } // \x1b[2J \xff %s\r\n"
        b"int main() { int *x; cudaMalloc(&x, 4); k<<<1, 2>>>(x); }\r\n"
    )
    done = check(*QUICKLY, "--sarif", "found.sarif", source, cwd=tmp_path)
    assert done.kinds == ["race", "leak"] and "\x1b" not in done.stderr
    assert [f["locations"][0]["file"] for f in done.findings] == [str(source)] * 2
    assert done.findings[0]["locations"][0]["text"].endswith("\x1b[2J \ufffd %s")
    (sarif,) = json.loads((tmp_path / "found.sarif").read_text())["runs"]
    assert [(r["ruleId"], r["level"]) for r in sarif["results"]] == [
        ("race", "error"),
        ("leak", "warning"),
    ]
    assert sarif["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20folder/%C3%A9%20%24x.cu"},
        "region": {"startLine": 2},
    }


@full_only
def test_findings_in_headers_are_hidden_unless_asked_for_or_bad_accesses(tmp_path):
    source = tmp_path / "cuda" / "include" / "mine.cu"
    source.parent.mkdir(parents=True)
    source.write_text("""#include <thrust/execution_policy.h>
        #include <thrust/transform.h>
        __global__ void k(int *x) { *x = threadIdx.x; }
        int main() { int *x; cudaMalloc(&x, 400);
            thrust::transform(thrust::device, x, x + 101, x, thrust::negate<int>());
            k<<<1, 2>>>(x); cudaFree(x); }""")
    done = check(*QUICKLY, source)
    assert set(done.kinds) == {"out-of-bounds", "race"} and done.report["summary"]["hidden"] == 1
    assert all(cited(finding, source) for finding in done.findings), done.stderr
    assert "uninitialized" in check(*QUICKLY, "--show-headers", source).kinds


@pytest.mark.parametrize("way", [[], ["--optimize"]], ids=str)
@pytest.mark.parametrize("part", [1, 2, 3, 4])
def test_nvidias_libraries_are_clean(part, way):
    full_only_if(part < 4 or way)
    done = check(*way, *QUICKLY, f"-DPART={part}", PROGRAMS / "libraries.cu")
    assert (done.stdout, done.findings, done.returncode) == ("ok\n", [], 0), done.stderr


@full_only
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer has memory of its own")
@pytest.mark.parametrize("way, mebibytes", [("dense", 64), ("sparse", 16), ("publish", 8)])
def test_the_checks_keep_to_their_memory(way, mebibytes):
    full_only_if(way != "dense")
    touched = 2 * mebibytes * (4 if FULL else 1)
    done = check("--optimize", PROGRAMS / "large.cu", "--", touched // 2, way)
    assert not done.findings and int(done.stdout) - touched <= 6 * touched + 256


@full_only
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer has memory of its own")
def test_their_memory_does_not_grow_with_the_threads():
    done = check("--optimize", PROGRAMS / "large.cu", "--", 8, "sparse", GRIDSTRIDE_SIM_THREADS=64)
    assert not done.findings and int(done.stdout) - 16 <= 6 * 16 + 256


KERNEL = """extern "C" __global__ void shift(int *x) {
    x[threadIdx.x] = x[threadIdx.x + 1];
}"""


@pytest.mark.parametrize("device", ["sim", "cpu"])
def test_a_program_turns_the_checks_on_and_reads_the_findings(device):
    s = Stream(device)
    with checking() as report:
        data = s.create((32,), np.dtype("i4"), host=np.arange(32, dtype="i4"))
        Module(s, KERNEL, name="shift.cu").launch("shift", data, block=(32,))
    assert [(f.kind, f.count) for f in report.findings] == [("out-of-bounds", 1), ("race", 31)]
    where = report.findings[1].locations[0]
    assert (where.file.split("/")[-1], where.line, where.message) == (
        "shift.cu",
        2,
        "thread 0 of block 0 reads x[1]",
    )
    assert where.text == KERNEL.splitlines()[1] and where.text.strip() in report.text
    assert (report.errors, report.kernels_checked) == (2, 1)
    assert data.get()[:3].tolist() == [1, 2, 3]


def test_what_is_written_between_two_checks_is_defined():
    s = Stream("sim")
    with checking(leaks=1) as first:
        data = s.create((100,), np.dtype("i4"))
    s.map(data, "7", {})
    with checking(leaks=1) as second:
        s.map(data, "x + 1", {"x": data})
    assert "leak" in [f.kind for f in first.findings] and not second.findings


def test_checks_do_not_nest():
    with pytest.raises(Error, match="GS_ERROR_INVALID gs_check_end: no check has begun"):
        call("check_end", (P * 1)())
    with pytest.raises(Error, match="GS_ERROR_IO .*missing"), checking(suppressions="missing"):
        pass
    with checking(), pytest.raises(Error, match="has begun and not ended"), checking():
        pass


def test_a_program_on_the_library_is_checked_by_the_command():
    done = check(BUILD / "examples" / "kernel", GRIDSTRIDE_DEVICE=None)
    assert (done.findings, done.returncode) == ([], 0), done.stderr
