"""Programs with one known bug each, and programs with none."""

import pytest
from binding import ROOT
from cases import FULL, gridstride
from conftest import GPUS
from reports import check, cited, marked

TESTS = ROOT / "tests"
WAYS = {"debug": [], "shuffled": ["--seed", 7], **({"optimised": ["--optimize"]} if FULL else {})}


def sources(folder):
    paths = sorted((TESTS / folder).glob("*.cu"))
    paths = [path for path in paths if "// count:" not in path.read_text()]
    return pytest.mark.parametrize("source", paths, ids=lambda path: path.stem)


def label(source):
    kind, *warning = source.read_text().split("\n")[0].split()[2:]
    return kind, "warning" if warning or kind == "leak" else "error"


def assert_clean(done):
    assert not done.findings and done.returncode == 0, done.stderr
    assert done.stdout.endswith("ok\n")


def assert_found(done, source, mark):
    kind, severity = label(source)
    assert [(f["kind"], f["severity"]) for f in done.findings] == [(kind, severity)], done.stderr
    (finding,) = done.findings
    assert marked(source, mark) and marked(source, mark) <= cited(finding, source), done.stderr
    assert finding["locations"][0]["file"].startswith(str(TESTS)), done.stderr
    assert done.returncode == (severity == "error")


@pytest.mark.skipif(not FULL, reason="make test-full runs it")
@sources("labelled")
def test_labelled(source):
    for way in WAYS.values():
        if label(source)[0] == "clean":
            assert_clean(check(*way, source))
        else:
            assert_found(check(*way, source), source, "// <- here")


@sources("findings")
def test_a_bug_is_one_finding(source):
    done = check(source)
    assert_found(done, source, "// here")
    assert check(source).report == done.report


@sources("findings")
def test_its_fixed_twin_is_clean(source):
    for way in WAYS.values():
        assert_clean(check(*way, "-DFIXED", source))


@pytest.mark.skipif(not GPUS, reason="there is no GPU")
@sources("findings")
def test_its_fixed_twin_is_right_on_a_gpu(source):
    assert gridstride("run", "--device", "cuda", "--timeout=20", "-DFIXED", source).stdout == "ok\n"


@pytest.mark.parametrize("way", [["--optimize"], []][: 1 + FULL], ids=str)
def test_thrust_is_clean(way):
    assert_clean(check(*way, TESTS / "programs" / "thrust.cu"))


def test_idioms_are_clean():
    for way in WAYS.values():
        assert_clean(check(*way, TESTS / "programs" / "idioms.cu"))
