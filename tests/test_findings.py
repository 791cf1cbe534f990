"""Programs with one known bug each, and programs with none.

A program's first line names the finding that it must get. Those in findings/ mark the lines to be
cited with "// here", and have a fixed version under -DFIXED. Those in labelled/ mark them with
"// <- here", or are labelled clean.

nvcc spends most of its time on headers. So `make test` joins the programs into two, which take the
name of a case as their argument. `make test-cases` builds each program by itself.
"""

import os
import re
from functools import cache

import pytest
from binding import BUILD, ROOT
from cases import FULL, QUICKLY, full_only, full_only_if, gridstride
from conftest import GPUS
from reports import check, cited, marked

TESTS = ROOT / "tests"
WAYS = {"debug": [], "shuffled": ["--seed", 7], **({"optimised": ["--optimize"]} if FULL else {})}
INCLUDE = re.compile(r"^#include .*", re.M)
SYSTEM_HEADER = re.compile(r"^#include <(.*)>", re.M)


def label(source):
    """The kind and the severity of the finding that the program must get."""
    kind, *warning = source.read_text().split("\n")[0].split()[2:]
    return kind, "warning" if warning or kind == "leak" else "error"


def programs_in(folder):
    """Those that are labelled with counts are left to the profiler's tests."""
    paths = sorted((TESTS / folder).glob("*.cu"))
    return [path for path in paths if "// count:" not in path.read_text()]


def needs_a_library(source):
    """Whether it includes CUB, Thrust or the like, which take many seconds to compile."""
    return bool(set(SYSTEM_HEADER.findall(source.read_text())) - {"cstdio"})


def one_of_each_kind(sources):
    return sorted({label(source)[0]: source for source in sources}.values())


FINDINGS = programs_in("findings")
LABELLED = programs_in("labelled")
# Libraries are slow to compile, and `make test` checks a program that uses them elsewhere.
FINDINGS_SAMPLE = [path for path in FINDINGS if not needs_a_library(path)]
IDIOMS = TESTS / "programs" / "idioms.cu"

# One bug of each kind, and the programs that do rightly what some of the bugs get wrong.
LABELLED_SAMPLE = one_of_each_kind(path for path in LABELLED if label(path)[0] != "clean") + [
    TESTS / "labelled" / f"clean_{name}.cu"
    for name in ("early_return", "last_block_sum", "spin_lock", "syncwarp_tail")
]


def for_each(sources):
    return pytest.mark.parametrize("source", sources, ids=lambda path: path.stem)


def namespace_of(source):
    return f"{source.parent.name}_{source.stem}"


def in_namespace(source):
    """The program without its includes, and with its own file name and line numbers."""
    text = INCLUDE.sub("", source.read_text()).rstrip()
    # Only the real main() may leave out its return.
    if not re.search(r"return [^;]*;\s*}$", text):
        text = text.removesuffix("}") + "return 0; }"
    return f'namespace {namespace_of(source)} {{\n#line 1 "{source}"\n{text}\n}}\n'


@cache
def joined(with_libraries):
    """A program of all cases that need a library, or of all that need none.

    Every worker and every run gives it the same path, so that the command compiles it only once.
    """
    cases = [*FINDINGS_SAMPLE, *LABELLED_SAMPLE, IDIOMS]
    sources = [source for source in cases if needs_a_library(source) == with_libraries]
    path = BUILD / "tests" / ("joined_libraries.cu" if with_libraries else "joined.cu")
    headers = {name for source in sources for name in SYSTEM_HEADER.findall(source.read_text())}
    text = f'#include "{TESTS}/findings/case.cuh"\n'
    text += "".join(f"#include <{name}>\n" for name in sorted({"cstring", *headers}))
    text += "".join(in_namespace(source) for source in sources)
    text += f'#line 1 "{path}"\nint main(int, char **argv) {{\n'
    for name in map(namespace_of, sources):
        text += f'    if (!strcmp(argv[1], "{name}")) return {name}::main();\n'
    text += "    return 99;\n}\n"
    if not path.exists() or path.read_text() != text:
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        draft.replace(path)
    return path


def target(source):
    """The words that make the command run this case."""
    if FULL:
        return [source]
    return [*QUICKLY, joined(needs_a_library(source)), "--", namespace_of(source)]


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


@for_each(LABELLED)
def test_labelled(source):
    full_only_if(source not in LABELLED_SAMPLE)
    for way in WAYS.values():
        done = check(*way, *target(source))
        if label(source)[0] == "clean":
            assert_clean(done)
        else:
            assert_found(done, source, "// <- here")


@for_each(FINDINGS)
def test_a_bug_is_one_finding(source):
    full_only_if(source not in FINDINGS_SAMPLE)
    done = check(*target(source))
    assert_found(done, source, "// here")
    assert check(*target(source)).report == done.report


@for_each(FINDINGS)
def test_its_fixed_version_is_clean(source):
    full_only_if(needs_a_library(source))
    for way in WAYS.values():
        assert_clean(check(*way, "-DFIXED", *target(source)))


@pytest.mark.skipif(not GPUS, reason="there is no GPU")
@for_each(FINDINGS)
def test_its_fixed_version_is_right_on_a_gpu(source):
    assert gridstride("run", "--device", "cuda", "--timeout=20", "-DFIXED", source).stdout == "ok\n"


@full_only
@pytest.mark.parametrize("way", [["--optimize"], []], ids=str)
def test_thrust_is_clean(way):
    assert_clean(check(*way, TESTS / "programs" / "thrust.cu"))


def test_idioms_are_clean():
    for way in WAYS.values():
        assert_clean(check(*way, *target(IDIOMS)))
