"""Rules on the shape of the simulator and the analysis, which no compiler would enforce."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from binding import BUILD

SOURCE = Path(__file__).resolve().parents[1] / "src"
MAX_MUTABLE_STATICS = 20

# A line of `objdump -t` for an object in a section that can be written. Thread-local ones have no
# "O". A constant that holds pointers is in .data.rel.ro, which only the loader writes.
MUTABLE_SYMBOL = re.compile(
    r"^\w+ .{5} [O ] (?:\.t?(?:data|bss)(?!\.rel\.ro)\S*|\*COM\*)\t\w+ +(?:\.hidden )?(\S+)$", re.M
)
ADDED_BY_INSTRUMENTATION = re.compile(r"__odr_asan|__unnamed_|__gcov|__sancov|__prof|\.L")

COMMENT = re.compile(r"/\*.*?\*/", re.S)
SPELLING = re.compile(r"(?:->|\.)opcode\b")
MESSAGE_WITH_SPELLING = re.compile(r'"[^;]*%s[^;]*",[^;"]*(?:->|\.)opcode\s*[,)]')
COPY_OF_SPELLING = re.compile(r"\.opcode = \w+->opcode(?=[,}])")
STRING_FUNCTION = re.compile(r"\b(?:str\w+|mem\w+|gs_starts_with|gs_ends_with|sscanf)\(")


def mutable_statics(object_file):
    table = subprocess.run(["objdump", "-t", object_file], capture_output=True, text=True)
    assert table.returncode == 0, table.stderr
    names = MUTABLE_SYMBOL.findall(table.stdout)
    return [name for name in names if not ADDED_BY_INSTRUMENTATION.match(name)]


def built_objects():
    """Maps each source file that the build compiles to one of its objects."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    return {
        Path(c["file"]).resolve(): Path(c["directory"], re.search(r" -o (\S+)", c["command"])[1])
        for c in commands
    }


def statements_that_read_spelling(text):
    """An opcode's spelling may only go whole to another instruction, or to a message."""
    text = COPY_OF_SPELLING.sub("", text)
    statements = [s.strip() for s in COMMENT.sub("", text).split(";") if SPELLING.search(s)]
    return [
        statement
        for statement in statements
        if len(SPELLING.findall(statement)) > 1
        or not MESSAGE_WITH_SPELLING.search(statement)
        or STRING_FUNCTION.search(statement)
    ]


def test_the_simulator_and_the_analysis_have_few_mutable_statics():
    objects = built_objects()
    sources = [path for part in ("sim", "analysis") for path in (SOURCE / part).rglob("*.c")]
    found = [f"{path.name}: {name}" for path in sources for name in mutable_statics(objects[path])]
    assert 0 < len(found) <= MAX_MUTABLE_STATICS, found


def test_every_kind_of_mutable_static_is_counted(tmp_path):
    (tmp_path / "sample.c").write_text("""
        int global;
        static int set = 1;
        static _Thread_local int per_thread;
        static int *pointer = &global;
        static int *const constant = &global;
        void *pick(int k) {
            static int in_function;
            void *all[] = {&set, &per_thread, &pointer, (void *)&constant, &in_function};
            return all[k];
        }
    """)
    subprocess.run(["cc", "-fPIC", "-c", "sample.c"], cwd=tmp_path, check=True)
    names = mutable_statics(tmp_path / "sample.o")
    assert len(names) == 5 and "constant" not in names, names


def test_only_the_decoder_reads_an_opcodes_spelling():
    decoders = (SOURCE / "sim" / "decode", SOURCE / "ptx")
    found = {
        str(path.relative_to(SOURCE)): statements_that_read_spelling(path.read_text())
        for path in SOURCE.rglob("*.[ch]")
        if path.parent not in decoders
    }
    assert {path: statements for path, statements in found.items() if statements} == {}


@pytest.mark.parametrize(
    "statement",
    [
        "return i->opcode[1] == 'i';",
        'if (strcmp("bar.sync", i->opcode) == 0) meet(w);',
        "const char *letters = i->opcode;",
        'fail("%s", kernel->name, strlen(i->opcode));',
    ],
)
def test_a_read_of_a_spelling_is_noticed(statement):
    assert statements_that_read_spelling(statement)
