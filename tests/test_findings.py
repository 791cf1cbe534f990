"""Programs with one known bug each, and programs with none."""

import pytest
from binding import ROOT
from cases import FULL, full_only, full_only_if, gridstride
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


@full_only
@sources("labelled")
def test_labelled(source):
    for way in WAYS.values():
        if label(source)[0] == "clean":
            assert_clean(check(*way, source))
        else:
            assert_found(check(*way, source), source, "// <- here")


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    """What runs a case. nvcc spends its time on headers, so `make test` joins them in one file."""
    cases = [path for path in TESTS.glob("findings/*.cu") if "#include <" not in path.read_text()]
    text = f'#include "{TESTS}/findings/case.cuh"\n#include <cstring>\n'
    text += "".join(f'namespace {path.stem} {{\n#include "{path}"\n}}\n' for path in cases)
    calls = (f'if (!strcmp(argv[1], "{path.stem}")) return {path.stem}::main();' for path in cases)
    joined = tmp_path_factory.mktemp("findings") / "joined.cu"
    joined.write_text(text + f"int main(int, char **argv) {{ {' '.join(calls)} }}\n")
    return lambda source: [source] if FULL or source not in cases else [joined, "--", source.stem]


@sources("findings")
def test_a_bug_is_one_finding(target, source):
    done = check(*target(source))
    assert_found(done, source, "// here")
    assert check(*target(source)).report == done.report


@sources("findings")
def test_its_fixed_twin_is_clean(target, source):
    full_only_if(target(source) == [source])
    for way in WAYS.values():
        assert_clean(check(*way, "-DFIXED", *target(source)))


@pytest.mark.skipif(not GPUS, reason="there is no GPU")
@sources("findings")
def test_its_fixed_twin_is_right_on_a_gpu(source):
    assert gridstride("run", "--device", "cuda", "--timeout=20", "-DFIXED", source).stdout == "ok\n"


@full_only
@pytest.mark.parametrize("way", [["--optimize"], []], ids=str)
def test_thrust_is_clean(way):
    assert_clean(check(*way, TESTS / "programs" / "thrust.cu"))


def test_idioms_are_clean():
    for way in WAYS.values():
        assert_clean(check(*way, TESTS / "programs" / "idioms.cu"))
