"""Labelled programs: reading their labels, joining them, and judging what `check` says of them."""

import os
import re
from functools import cache

import pytest
from binding import BUILD, ROOT
from cases import FULL
from reports import cited, marked

TESTS = ROOT / "tests"
WAYS = {"debug": [], "shuffled": ["--seed", 7], **({"optimised": ["--optimize"]} if FULL else {})}
INCLUDE = re.compile(r"^#include .*", re.M)
SYSTEM_HEADER = re.compile(r"^#include <(.*)>", re.M)
OWN_HEADER = re.compile(r'^#include "(.*)"', re.M)


def label(source):
    """The kind and the severity of the finding that the program must get."""
    kind, *warning = source.read_text().split("\n")[0].split()[2:]
    return kind, "warning" if warning or kind == "leak" else "error"


def programs_in(folder):
    """Those that are labelled with counts are left to the profiler's tests."""
    paths = sorted((TESTS / folder).glob("*.cu"))
    return [path for path in paths if "// count:" not in path.read_text()]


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


def headers_of(source):
    text = source.read_text()
    own = [f'"{(source.parent / name).resolve()}"' for name in OWN_HEADER.findall(text)]
    return own + [f"<{name}>" for name in SYSTEM_HEADER.findall(text)]


@cache
def joined(name, sources):
    """One program of all those cases, which takes the namespace of a case as its argument.

    Every worker and every run gives it the same path, so that the command compiles it only once.
    """
    path = BUILD / "tests" / f"{name}.cu"
    headers = {"<cstring>", *(header for source in sources for header in headers_of(source))}
    text = "".join(f"#include {header}\n" for header in sorted(headers))
    text += "".join(in_namespace(source) for source in sources)
    text += f'#line 1 "{path}"\nint main(int, char **argv) {{\n'
    for case in map(namespace_of, sources):
        text += f'    if (!strcmp(argv[1], "{case}")) return {case}::main();\n'
    text += "    return 99;\n}\n"
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(text)
        draft.replace(path)
    return path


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
    for words in re.findall(r"^// help: (.*)", source.read_text(), re.M):
        assert words in finding["hint"], done.stderr
