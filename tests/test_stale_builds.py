"""A kept program is built again when a new header would change what the compiler reads.

The sources are C and C++, which build in a fraction of CUDA's time and are kept in the same way.
"""

import os
import shutil

import pytest
from binding import BUILD
from cases import full_only_if, gridstride, run

OLD, NEW = "#define VALUE 1\n", "#define VALUE 2\n"
OPTIONAL = "#if %s\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n"

# What main.cpp starts with, the other files, the options and variables, and the header to add.
CASES = {
    "beside the source": ('#include "v.h"', {"b/v.h": OLD}, "-I b", "src/v.h"),
    "beside a header": ("#include <w.h>", {"b/w.h": '#include "v.h"', "a/v.h": OLD},
                        "-I a -I b", "b/v.h"),
    "deep beside a header": ("#include <x/w.h>", {"b/x/w.h": '#include "../y/v.h"',
                             "a/z/keep": "", "a/y/v.h": OLD}, "-I b -I a/z", "b/y/v.h"),
    "in a folder that did not exist": ("#include <x/v.h>", {"b/x/v.h": OLD}, "-I a -I b",
                                       "a/x/v.h"),
    "in a list of folders": ("#include <v.h>", {"b/v.h": OLD}, "--nvcc-flags=-Ia,b", "a/v.h"),
    "in the host compiler's option": ('#include "v.h"', {"b/v.h": OLD},
                                      "-I b --nvcc-flags=-Xcompiler=-iquotea", "a/v.h"),
    "in CPATH": ("#include <v.h>", {"b/v.h": OLD}, "CPATH=a:b", "a/v.h"),
    "in CPLUS_INCLUDE_PATH": ("#include <v.h>", {"b/v.h": OLD}, "CPLUS_INCLUDE_PATH=a:b", "a/v.h"),
    "before the system's": ("#include <ar.h>\n#ifndef VALUE\n" + OLD + "#endif", {}, "-I a",
                            "a/ar.h"),
    "for the system's own": ("#include <errno.h>\n#ifndef VALUE\n" + OLD + "#endif", {}, "-I a",
                             "a/linux/errno.h"),
    "named by a macro": ("#include <x/w.h>", {"a/v.h": OLD, "b/x/w.h":
                         "#define TEXT(name) #name\n#include TEXT(v.h)"}, "-I a -I b", "b/x/v.h"),
    "for -include": ("", {"b/v.h": OLD}, "-I b --nvcc-flags=--pre-include=v.h", "v.h"),
    "for __has_include": (OPTIONAL % '\\\r\n __has_include("v.h")', {}, "", "src/v.h"),
    "for a macro around it": ("#define HAS(name) __has_include(name)\n" + OPTIONAL % "HAS(<v.h>)",
                              {}, "-I a", "a/v.h"),
    "for #include_next": ("#include <v.h>", {"a/v.h": "#include_next <v.h>", "c/v.h": OLD},
                          "-I a -I b -I c", "b/v.h"),
}  # fmt: skip


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")


def value_of(folder, source, settings):
    variables = dict(word.split("=") for word in settings.split() if "PATH=" in word)
    options = [word for word in settings.split() if "PATH=" not in word]
    return gridstride("run", "--device=sim", *options, source, cwd=folder, **variables).returncode


@pytest.mark.parametrize("name", CASES)
def test_a_new_header(tmp_path, name):
    start, files, settings, added = CASES[name]
    write(tmp_path, {"src/main.cpp": start + "\nint main() { return 10 + VALUE; }", **files})
    assert value_of(tmp_path, "src/main.cpp", settings) == 11
    write(tmp_path, {added: NEW})
    assert value_of(tmp_path, "src/main.cpp", settings) == 12
    if "has_include" in start:
        (tmp_path / added).unlink()
        assert value_of(tmp_path, "src/main.cpp", settings) == 11


@pytest.mark.parametrize("source", ["main.c", "a,b/main.cpp", "main.cu"])
def test_other_kinds_of_source_and_files_that_hide_nothing(tmp_path, source):
    full_only_if(source == "main.cu")
    text = '#warning built\n#include "v.h"\nint main() { return 10 + VALUE; }'
    write(tmp_path, {source: text, "b/v.h": OLD})
    paths = {"C_INCLUDE_PATH" if source == "main.c" else "CPATH": "a:b"}

    def run_it():
        done = gridstride("run", "--device=sim", source, cwd=tmp_path, **paths)
        return done.returncode, "built" in done.stderr

    write(tmp_path, {"a/other.h": NEW})
    assert run_it() == (11, True)
    write(tmp_path, {"notes.txt": "", "a/another.h": NEW})
    assert run_it() == (11, False)
    write(tmp_path, {"a,b/v.h" if "," in source else "a/v.h": NEW})
    assert run_it() == (12, True)


def test_a_program_is_kept_while_the_command_has_the_same_bytes(tmp_path):
    for name in ("gridstride", "libgridstride.so.0", "libgridstride-cudart.so"):
        shutil.copy(BUILD / name, tmp_path)
    (tmp_path / "gridstride-files").symlink_to(BUILD / "gridstride-files")
    write(tmp_path, {"main.c": "#warning built\nint main(void) { return 7; }"})
    command = tmp_path / "gridstride"
    nvcc = gridstride("run", "--device=sim", "--", "printenv", "GRIDSTRIDE_NVCC").stdout.strip()

    def builds():
        done = run(command, "run", "--device=sim", "main.c", cwd=tmp_path, GRIDSTRIDE_NVCC=nvcc)
        assert done.returncode == 7, done.stderr
        return "built" in done.stderr

    assert builds()
    os.utime(command, (0, 0))
    assert not builds()
    command.write_bytes(command.read_bytes() + b"\0")
    assert builds()
