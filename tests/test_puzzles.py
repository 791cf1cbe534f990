"""`gridstride puzzle`: the puzzles themselves, the judge, a student's folder and a teacher's."""

import html
import itertools
import json
import os
import re
import shutil
import subprocess
import threading

import numpy as np
import pytest
from binding import BUILD, ROOT
from cases import NUMBA_PATH, few, full_only, gridstride, run, without_preload
from test_scripts import numba  # noqa: F401
from test_view import blocks_of

PUZZLES = {int(path.name[:2]): path for path in sorted((ROOT / "puzzles").glob("[0-9]*"))}


def puzzle(*words, **environment):
    return gridstride("puzzle", *words, **environment)


@pytest.fixture
def check(tmp_path, rng):
    """Checks a file, or else source. The finished process has its JSON as `score`."""

    def checked(number, source, *options, suffix=".cu", **environment):
        if isinstance(source, str):
            text, source = source, tmp_path / f"mine{suffix}"
            source.write_text(text)
        path = tmp_path / "score.json"
        options = options if "-o" in options else (*options, "--no-page")
        words = ("--json", path, "--seed", rng.integers(1 << 32), *options)
        done = puzzle("check", number, source, *words, **environment)
        assert path.exists(), done.stderr
        done.score = json.loads(path.read_text())
        path.unlink()
        assert done.returncode == (not done.score["passed"]), done.stdout + done.stderr
        return done

    return checked


def faults(score):
    """Every reason for which it failed."""
    found = {case["answer"] for case in score["cases"]} - {"right", "not run"}
    found |= {finding["kind"] for finding in score["findings"]}
    return found | {"budget" for limit in score["budget"] if not limit["kept"]}


def edited(number, old, new, suffix=".cu"):
    source = (PUZZLES[number] / f"solution{suffix}").read_text()
    assert old in source
    return source.replace(old, new)


# ---- The puzzles

# What fails the starters that are not merely empty.
PLANTED = {8: {"wrong", "budget"}, 19: {"wrong", "race", "budget"}, 25: {"race"}}
PLANTED |= dict.fromkeys([18, 22, 23, 24], {"budget"})


def assert_solved_but_not_at_first(check, number, suffix, **environment):
    done = check(number, PUZZLES[number] / f"solution{suffix}", **environment)
    assert done.stdout.splitlines()[-1] in ("Solved.", "Solved, with the bonus."), done.stdout
    done = check(number, PUZZLES[number] / f"starter{suffix}", **environment)
    assert faults(done.score) == PLANTED.get(number, {"wrong"}), done.stdout


@pytest.mark.parametrize("number", PUZZLES)
def test_the_solution_passes_and_the_starter_fails(check, number):
    assert_solved_but_not_at_first(check, number, ".cu")


@pytest.mark.parametrize("number", few(PUZZLES, 25))
def test_the_same_with_numba(check, number, numba):  # noqa: F811
    assert_solved_but_not_at_first(check, number, ".py", **numba)


def sums_of(width):
    return lambda a, size: np.add.reduceat(a, range(0, size, width))


def filtered(a, size):
    kept = a[a > 0][::-1]
    return np.resize(np.append(kept, np.zeros(size)), size), [len(kept)]


# Each takes the arguments after the outputs.
NUMPY = dict.fromkeys([1, 3, 4, 6, 7, 8], lambda a, *_: a + 10)
NUMPY |= dict.fromkeys([2, 5, 22], lambda a, b, *_: a + b)
NUMPY |= {
    9: lambda a, size: np.convolve(a, np.ones(3))[:size],
    10: lambda a, b, _: a @ b,
    11: lambda a, b, _, taps: np.correlate(np.pad(a, (0, taps - 1)), b),
    12: sums_of(8),
    13: lambda a, _: a.sum(1),
    14: lambda a, b, _: a @ b,
    15: lambda a, _: np.convolve(np.pad(a, 2, "edge"), np.ones(5), "valid"),
    16: lambda a, b, factor, _: factor * a + b,
    17: filtered,
    18: lambda a, _: np.bincount(a, minlength=4),
    19: lambda a, _: np.prod(a.astype(object)) % 1009,
    20: sums_of(32),
    21: lambda a, _: np.cumsum(a),
    23: lambda a, _: a.T,
    24: sums_of(128),
    25: lambda a, b, _: b / b.sum() - a / a.sum(),
}


@pytest.mark.parametrize("number", PUZZLES)
def test_the_answers_are_numpys(check, number, tmp_path):
    """A script stands for the runner: it takes the inputs, and next time brings NumPy's answers."""
    files, runner = tmp_path / "files", tmp_path / "python3"
    files.mkdir()
    runner.write_text(f'#!/bin/sh\ncp -n "$3"/* {files}; cp -n {files}/* "$3"; true\n')
    runner.chmod(0o700)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "suffix": ".py"}
    seed = check(number, "", **environment).score["seed"]
    for c, case in enumerate(json.loads((files / "plan.json").read_text())["cases"]):
        values = [
            np.fromfile(files / f"{c}-{k}.before", "i4" if a["is_int"] else "f4").reshape(
                a["shape"]
            )
            for k, a in enumerate(case["arguments"])
        ]
        outputs = 2 if number == 17 else 1
        answers = NUMPY[number](*[value[()] for value in values[outputs:]])
        answers = answers if outputs > 1 else [answers]
        for k, value in enumerate([*answers, *values[outputs:]]):
            np.asarray(value, values[k].dtype).tofile(files / f"{c}-{k}.after")
        (files / f"{c}.printed").touch()
    done = check(number, "", "--seed", seed, **environment)
    assert {case["answer"] for case in done.score["cases"]} == {"right"}, done.stdout
    assert not done.score["passed"], "no kernel ran"


# ---- The judge

INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
WRONG = {
    "no guard": (3, "if (i < size)", "", {"out-of-bounds"}),
    "ignoring the input": (1, "a[i] + 10", "i + 10", {"wrong"}),
    "a local index": (6, INDEX, "threadIdx.x", {"wrong", "race"}),
    "no barrier between tiles": (14, "__syncthreads(); // Everyone", "//", {"race"}),
    "a transposed product": (14, "out[row * size + column]", "out[column * size + row]", {"wrong"}),
    "over budget": (9, "sum += tile[k]", "sum += a[k]", {"budget"}),
    "no shared memory": (8, "tile[t] + 10", "a[i] + 10", {"budget"}),
    "an int for a sum": (10, "float sum", "int sum", {"wrong"}),
    "a warning": (10, "if (t == 0)", "", {"race"}),
    "keeping zeros": (17, "value > 0", "value >= 0", {"wrong"}),
    "a stretch for each thread": (
        16,
        "int i = first; i < size; i += gridDim.x * blockDim.x",
        "int n = size / (gridDim.x * 8) + 1, i = first * n; i < min(size, first * n + n); i++",
        {"budget"},
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_solution_fails_for_its_reason(check, name):
    number, old, new, reasons = WRONG[name]
    done = check(number, edited(number, old, new))
    assert faults(done.score) == reasons and done.returncode == 1, done.stdout


def test_tiles_are_drawn_as_squares(check, tmp_path):
    check(14, PUZZLES[14] / "solution.cu", "-o", tmp_path / "page.html")
    (block,) = blocks_of(tmp_path / "page.html").values()
    shapes = {array["name"]: array["shape"] for array in block["arrays"]}
    assert shapes["a_tile"] == shapes["b_tile"] == [3, 3]


def test_the_first_wrong_cell_is_named_and_drawn(check, tmp_path):
    source = edited(7, "column] + 10", "column] + 10 + (row == 3 && column == 1)")
    done = check(7, source, "--seed", 5, "-o", tmp_path / "page.html")
    got, wanted = re.search(
        r"out\[3, 1\] is (\S+), and it should be (\S+)\.\n", done.stdout
    ).groups()
    assert float(got) == float(wanted) + 1 and "wrong in 1 of 25 cells of out" in done.stdout
    assert re.findall(r"\[(\d)\] +\S+ +(\S+)!", done.stdout) == [("3", got)]
    assert str(tmp_path / "page.html") in done.stdout
    assert "Puzzle 7" in (tmp_path / "page.html").read_text()
    assert check(7, source, "--seed", 5).score["cases"] == done.score["cases"]
    unseeded = [puzzle("check", 7, tmp_path / "mine.cu", "--no-page").stdout for _ in range(2)]
    assert len({text.partition("With size")[2] for text in unseeded}) == 2


@pytest.mark.parametrize(
    "statement, message",
    [
        ("if (i) out[i] = a[i] + 10;", "out[0] was never written"),
        ("out[i] += a[i] + 10;", "Was out read before it was written?"),
        ("out[i] = a[i] + 10; ((float *)a)[i] = 99;", "to 99, but a is an input"),
        ("out[i] = b[i]; // \033[2J", 'mine.cu:3: error: identifier "b" is undefined'),
        ("for (unsigned k = 0; k >= 0; k++) out[i] = k;", "never turns false"),
        ("assert(i < 2);", "failed the assertion `i < 2`"),
    ],
)
def test_what_went_wrong_is_said(check, statement, message):
    done = check(1, edited(1, "out[i] = a[i] + 10;", statement))
    assert message in done.stdout and "\033" not in done.stdout and done.returncode == 1
    assert done.score["problem"] is None or "mine.cu:3" in done.stdout


@pytest.mark.parametrize("old, new", [("add_ten", "other"), ("*a)", "*a, int size)")])
def test_a_kernel_that_does_not_fit_is_shown_the_signature(check, old, new):
    problem = check(1, edited(1, old, new)).score["problem"]
    assert problem.endswith("__global__ void add_ten(float *out, const float *a)")


def test_printing_is_shown_by_case_and_cut_short(check):
    done = check(
        1, edited(1, "out[i] =", r'printf("\033[2J\xff%d of %d\n", i, blockDim.x); out[i] =')
    )
    assert re.search(r"Printed with size 1:\n  \| \?\[2J.0 of 1\n", done.stdout)
    assert "(and 24 more lines)" in done.stdout and done.returncode == 0
    assert done.score["cases"][3]["printed"].count("\n") == 64


def test_the_bonus_does_not_decide(check):
    done = check(14, edited(14, "start < size;", "start < 9;"))
    assert done.score["passed"] and faults(done.score["bonus"]) == {"wrong"}
    assert "Solved. The bonus does not pass yet" in done.stdout


def test_like_files_in_two_folders_are_each_cited(tmp_path):
    for folder in (tmp_path / "one", tmp_path / "two"):
        folder.mkdir()
        (folder / "-a b.cu").write_text(edited(3, "if (i < size)", ""))
        done = puzzle("check", "--no-page", "--", 3, "-a b.cu", cwd=folder)
        assert "\n-a b.cu:4: error: a read is outside 'a'" in done.stdout


def test_cuda_c_needs_no_nvcc_and_no_other_program(check, tmp_path):
    (tmp_path / "ten.h").write_text("#define TEN 10\n")
    source = '#include "ten.h"\n' + edited(1, "10", "TEN")
    assert check(1, source, PATH=tmp_path, GRIDSTRIDE_NVCC=tmp_path / "none").returncode == 0
    source += "\n"
    assert "no NVRTC" in check(1, source, GRIDSTRIDE_NVRTC=tmp_path / "none").score["problem"]


MAKER = """
WIDTH = 4
def anything(cuda):
    def call(out, a, size) -> None:
        staged = cuda.shared.array(WIDTH, numba.float32)
        i = cuda.grid(1)
        if i < size:
            staged[i % WIDTH] = a[i]
            print(i, size)
            out[i] = staged[i % WIDTH] + 10
    return call
"""


@full_only
def test_a_numba_function_that_takes_cuda(check, numba):  # noqa: F811
    done = check(8, MAKER, suffix=".py", **numba)
    assert done.returncode == 0 and "  | 7 8\n" in done.stdout, done.stdout


NUMBA_MISTAKES = [
    ("out[i] = a[i] + 10", "out[i] = b[i]", r"mine.py:7: out\[i\] = b\[i\]\n.*'b' is not defined"),
    ("out[i] = a[i] + 10", "out[i] = a[i, 0]", r"(?s)mine.py.*7.*cannot index .* with 2 indices"),
    ("out[i] = a[i] + 10", "out[i] = (", r"(?s)mine.py\", line 7.*SyntaxError"),
    ("out[i] = a[i] + 10", "while i >= 0: out[i] += 1", r"(?s)never turns false.*mine.py:7"),
    ("(out, a)", "(out, a, size)", r"(?s)does not fit.*def add_ten\(out, a\)"),
    ("@cuda.jit", "", "has no kernel named add_ten"),
    ("+ 10", "+ 10\nadd_ten[1, 1](*[cuda.to_device([1.0])] * 2)", "launches kernels of its own"),
    ("from numba", "raise SystemExit(0)\nfrom numba", "does not load yet"),
]


@full_only
@pytest.mark.parametrize("old, new, message", few(NUMBA_MISTAKES, NUMBA_MISTAKES[0]))
def test_what_went_wrong_with_numba_is_said(check, old, new, message):
    done = check(1, edited(1, old, new, ".py"), suffix=".py", PATH=NUMBA_PATH)
    assert re.search(message, done.score["problem"]), done.stdout


def test_python_that_cannot_run_the_puzzle_or_never_ends(check, tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('not today')\n")
    done = check(1, "", suffix=".py", PYTHONPATH=tmp_path, PATH=NUMBA_PATH)
    assert "not today" in done.stdout and "pip install" in done.stdout
    (tmp_path / "numba.py").write_text("import time\ntime.sleep(100)\n")
    done = check(1, "", "--timeout", 0.1, suffix=".py", PYTHONPATH=tmp_path, PATH=NUMBA_PATH)
    assert "had not ended after 0.1 s" in done.stdout


@pytest.mark.parametrize(
    "words, status, message",
    [
        ("solve 1", 2, "there is no action 'solve'"),
        ("check 99 mine.cu", 2, "there is no puzzle '99'"),
        ("check", 2, "the usage is 'gridstride puzzle check N [FILE]'"),
        ("check 1", 2, "there is no 01-map.cu here"),
        ("check 1 mine.cu --seed -1", 2, "--seed needs a whole number"),
        ("list --seed 1", 2, "list takes only the options"),
        ("check 1 absent.cu", 1, "cannot open absent.cu"),
        ("check 1 mine.c", 1, "neither CUDA C (.cu) nor Python (.py)"),
        ("check 1 mine.cu -o mine.cu", 1, "would replace mine.cu"),
        ("check 1 mine.cu --json ./mine.cu", 1, "would replace ./mine.cu"),
        ("hint 1 3", 1, "puzzle 1 has 2 hints"),
        ("watch", 1, "there are no puzzles in this folder"),
        ("init mine.cu", 1, "cannot create mine.cu/"),
    ],
)
def test_mistakes_on_the_command_line(words, status, message, tmp_path):
    (tmp_path / "mine.cu").write_text("// my work\n")
    done = puzzle(*words.split(), cwd=tmp_path)
    assert message in done.stderr and done.returncode == status
    assert (tmp_path / "mine.cu").read_text() == "// my work\n"


# ---- A student's folder


def test_lessons_hints_and_solutions_are_in_the_students_language(tmp_path):
    assert "__syncthreads()" in puzzle("lesson", "shared").stdout
    assert "cuda.syncthreads()" in puzzle("lesson", 8, "--python").stdout
    assert puzzle("solution", 14).stdout == (PUZZLES[14] / "solution.cu").read_text()
    assert puzzle("init", tmp_path, "--python").returncode == 0
    assert "`if i < size:`" in puzzle("hint", 3, 2, cwd=tmp_path).stdout
    for number, folder in PUZZLES.items():
        text = (tmp_path / f"{folder.name}.py").read_text()
        assert text.endswith((folder / "starter.py").read_text()) and "# Task: " in text
        assert not re.search(r"{{|}}|(?<!cuda\.)threadIdx", text)
        assert puzzle("hint", number).stdout.startswith("Hint 1 of ")


def test_init_replaces_nothing(tmp_path):
    folder = tmp_path / "my" / "puzzles"
    assert f"Wrote {len(PUZZLES)} puzzles" in puzzle("init", folder).stdout
    first = {path: path.read_text() for path in folder.iterdir()}
    for name in ("01-map.cu", ".clangd", ".solved"):
        (folder / name).write_text("mine")
        first[folder / name] = "mine"
    (folder / "02-zip.cu").unlink()
    assert "Wrote 1 puzzle " in puzzle("init", folder).stdout
    assert {path: path.read_text() for path in folder.iterdir()} == first


@pytest.mark.skipif(not shutil.which("clangd"), reason="there is no clangd")
@pytest.mark.parametrize("number", few(PUZZLES, 20))
def test_clangd_reads_the_folder(number, tmp_path):
    puzzle("init", tmp_path)
    path = tmp_path / f"{PUZZLES[number].name}.cu"
    source = (PUZZLES[number] / "solution.cu").read_text()
    for text, is_right in [(source, True), (source.replace("threadIdx.x", "threadIdx.w"), False)]:
        path.write_text(text)
        done = run("clangd", f"--check={path}", "--check-lines=1")
        assert (done.returncode == 0) == is_right, done.stderr
    assert "no member named 'w'" in done.stderr


def test_watch_checks_each_save_and_moves_on(tmp_path):
    puzzle("init", tmp_path)
    for path in sorted(tmp_path.glob("*.cu"))[3:]:
        path.unlink()
    first, second, third = sorted(tmp_path.glob("*.cu"))
    shutil.copy(PUZZLES[2] / "solution.cu", second)
    command = [BUILD / "gridstride", "puzzle", "watch", tmp_path]
    environment = without_preload(os.environ)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as watch:
        deadline = threading.Timer(100, watch.kill)
        deadline.start()

        def until_it_waits():
            text = ""
            while "Ctrl-C to stop" not in text and (line := watch.stdout.readline()):
                text += line
            return text

        try:
            assert "A kernel is a function" in until_it_waits()
            first.write_text(edited(1, "+ 10", "+ 11"))
            assert f"wrong answer.\n\n0 of 3 solved. Edit {first}" in until_it_waits()
            shutil.copy(PUZZLES[1] / "solution.cu", tmp_path / "new")
            os.replace(tmp_path / "new", first)
            text = until_it_waits()
            assert text.count("Solved.") == 2 and "Puzzle 3: Guard\n" in text
            assert puzzle("list", tmp_path).stdout.count("(solved)") == 2
            shutil.copy(PUZZLES[3] / "solution.cu", third)
            assert until_it_waits().endswith("All 3 solved. Well done!\n") and watch.wait() == 0
        finally:
            deadline.cancel()
            watch.kill()
    assert (tmp_path / "03-guard.cu.html").exists()
    assert puzzle("watch", tmp_path).stdout == "\nAll 3 solved. Well done!\n"
    second.write_text("// changed")
    assert puzzle("list", cwd=tmp_path).stdout.count("(solved)") == 2


def watch_until_it_waits(folder, *launcher):
    command = *launcher, BUILD / "gridstride", "puzzle", "watch", folder
    environment = without_preload(os.environ)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as watch:
        text = "".join(itertools.takewhile(lambda line: "Ctrl-C" not in line, watch.stdout))
        watch.kill()
    return text


def test_a_folder_from_an_earlier_release(tmp_path):
    """Its record still holds, and a file that has only an older lesson counts as not yet begun."""
    shutil.copy(PUZZLES[1] / "solution.cu", tmp_path / "01-map.cu")
    (tmp_path / ".solved").write_text("aa08cee38fcc5db3 01-map\n")
    starter = (PUZZLES[2] / "starter.cu").read_text()
    (tmp_path / "02-zip.cu").write_text(f"// Puzzle 2: Zip\n//\n// Older words.\n\n{starter}")
    assert puzzle("list", tmp_path).stdout.count("(solved)") == 1
    text = watch_until_it_waits(tmp_path)
    assert "Task: set `out[i]` to `a[i] + b[i]`" in text and "Not yet" not in text


def test_watch_under_a_parent_that_ignores_sigchld(tmp_path):
    shutil.copy(PUZZLES[1] / "solution.cu", tmp_path / "01-map.cu")
    text = watch_until_it_waits(tmp_path, "bash", "-c", 'trap "" CHLD; exec "$@"', "-")
    assert text.endswith("The puzzle is solved. Well done!\n")


# ---- A teacher's folder

REVERSE = "__global__ void reverse(float *out, const float *a, int size) {\n%s\n}\n"


@pytest.fixture
def own(tmp_path):
    """Writes the manual's example with some keys changed, and returns the folder of puzzles."""
    manual = (ROOT / "docs" / "writing-puzzles.md").read_text()
    described = json.loads(re.search(r'```json\n({\n  "format".*?)```', manual, re.S)[1])

    def write(name="30-reverse", out=None, **changes):
        folder = tmp_path / "course" / name
        folder.mkdir(parents=True, exist_ok=True)
        described["arguments"][0].update(out or {})
        changed = {key: value for key, value in (described | changes).items() if value is not None}
        (folder / "puzzle.json").write_text(json.dumps(changed))
        (folder / "lesson.txt").write_text("Turn it round in {{C|Python}}.\033[2J\n")
        (folder / "starter.cu").write_text(REVERSE % "")
        return folder.parent

    return write


def test_a_teacher_adds_a_puzzle_and_replaces_one(check, own, tmp_path):
    folder = own()
    source = REVERSE % "int i = threadIdx.x; if (i < size) out[i] = a[size - 1 - i];"
    assert check("reverse", source, "--puzzles", folder).returncode == 0
    own("1-first")
    listed = puzzle("list", GRIDSTRIDE_PUZZLES=folder).stdout.splitlines()
    assert len(listed) == len(PUZZLES) + 1 and listed[0].split()[:2] == ["1", "first"]
    puzzle("init", tmp_path / "mine", "--puzzles", folder)
    assert "// Turn it round in C.?[2J\n" in (tmp_path / "mine" / "30-reverse.cu").read_text()
    puzzle("init", tmp_path / "python", "--puzzles", folder, "--python")
    assert len(list((tmp_path / "python").glob("*.py"))) == len(PUZZLES) - 1
    own("01-again")
    assert "have the same number" in puzzle("list", "--puzzles", folder).stderr
    assert "has no puzzle" in puzzle("list", "--puzzles", folder / "01-again").stderr
    own("0 Odd")
    assert "is not a valid name for a puzzle" in puzzle("list", "--puzzles", folder).stderr


@pytest.mark.parametrize(
    "formula, value",
    [
        ("1 + 2 * 3 - 8 / 4 / 2 - -1", 7),
        ("-7 % 4 + (1 < 2) + (2 <= 1) + (3 == 3) + (3 != 3) + !0 + (2 > 1 == 1) + (1 >= 2)", 1),
        ("0 && a[-1] || 2 ? 0 ? a[99] : 5 : a[-1]", 5),
        ("min(2, 3) + max(2, 3) + abs(-4) + floor(-1.5) + ceil(1.5) + pow(2, 3) + sqrt(9)", 20),
        ("floor(log(exp(2.5)))", 2),
        ("sum(n, 1, 4, sum(m, 0, n, n * m)) + sum(n, 3, 1, 9)", 11),
        ("fold(n, 1, 6, total, 2, total * n) + size", 244),
    ],
)
def test_formulas(check, own, formula, value):
    folder = own(out={"expect": formula}, cases=[{"size": 4}])
    done = check(30, REVERSE % "", "--puzzles", folder)
    assert done.score["cases"][0]["first_wrong"].endswith(f"it should be {value}.")


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"format": 2}, "it needs a later Gridstride"),
        ({"title": None}, "'title' is missing"),
        ({"budget": {}}, "'budget' is not a known key"),
        ({"kernel": "my kernel"}, "'kernel' must be a name"),
        ({"sizes": {"size": [8, 1]}}, "sizes: 'size' must be a range"),
        (
            {"cases": [{"size": 33}]},
            "item 1 of 'cases': 'size' must be a whole number from 1 to 32",
        ),
        ({"cases": [{"size": 1}] * 17}, "'cases' must be a list of 1 to 16 items"),
        ({"block": [32, 33]}, "block: the extents multiply to 1056, which is more than 1024"),
        ({"grid": ["size / 3"]}, "with size 8: grid: 2.66667 is not a whole number"),
        ({"grid": ["random(1, 2)"]}, "only an argument's value can be random"),
        ({"at_most": {"reads": 1}}, "'reads' is not one of the profiler's counters"),
        ({"at_most": {"max_global_reads_per_thread": "size"}}, "put the cases in rising order"),
        ({"at_least": {"max_global_reads_per_thread": 1}}, "can only be in 'at_most'"),
        ({"out": {"type": "double"}}, "argument 1: 'type' must be"),
        ({"out": {"name": "a"}}, "argument 2: the name 'a' is taken"),
        ({"out": {"shape": [200, 200]}}, "40000, which is more than 16384"),
        ({"out": {"type": "int", "expect": "0.5"}}, "0.5 is not an int"),
        ({"out": {"expect": "b[i]"}}, "out: expect: the name 'b' is not known"),
        ({"out": {"expect": "a[i"}}, "expected ']', but the formula ends"),
        ({"out": {"expect": "a[i] // 2"}}, "write floor(x / y)"),
        ({"out": {"expect": "a[size]"}}, "in an index of a, 8 is not a whole number from 0 to 7"),
        ({"out": {"expect": "1 / 0"}}, "inf is not a finite float"),
        ({"out": {"expect": "(" * 99 + "1" + ")" * 99}}, "nested more than 64 deep"),
        *few([({"out": {"expect": "sum(n, 0, 2e9, n)"}}, "more than 100000000 steps")]),
    ],
)
def test_a_bad_description_is_explained(own, changes, message):
    folder = own(**changes)
    done = puzzle("check", 30, folder / "30-reverse" / "starter.cu", "--puzzles", folder)
    assert message in done.stderr and "30-reverse/puzzle.json: " in done.stderr
    assert done.returncode == 1 and not done.stdout


# ---- A notebook


def test_a_notebook_gets_the_score_and_the_picture(monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "python")
    monkeypatch.delenv("LD_PRELOAD", raising=False)
    import gridstride as gs

    assert "Task:" in repr(gs.puzzle.lesson(3)) and "Hint 2" in gs.puzzle.hint("guard", 2)
    assert gs.puzzle.check(3, PUZZLES[3] / "solution.cu")
    score = gs.puzzle.check(3, gs.puzzle.solution(3).replace("i < size", "i <= size"), seed=7)
    assert not score and score.details["seed"] == 7 and "\ncell.cu:4: error" in repr(score)
    shown = score._repr_html_()
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', shown)[1]) == score.page
    assert "Puzzle 3" in score.page and "<script" not in shown
    assert gs.puzzle.check(3, "{").page is None
    with pytest.raises(gs.InvalidError, match="there is no puzzle '99'"):
        gs.puzzle.check(99, "{}")
    with pytest.raises(gs.InvalidError, match="uses 'PUZZLES', of type dict"):
        gs.puzzle.check(3, edited)


NOTEBOOK = """
import gridstride as gs
from numba import cuda, float32
TEN = 10
i = object()

@cuda.jit
def plus(x):
    return x + float32(TEN)

def made(cuda):
    def call(out, a):
        i = cuda.threadIdx.x
        out[i] = plus(a[i])
    return call

@cuda.jit
def decorated(out, a):
    out[cuda.threadIdx.x] = plus(a[0])

for solution in [%s]:
    print(gs.puzzle.check(1, solution).text.splitlines()[-1])
"""


@full_only
def test_a_notebook_checks_numba_functions(tmp_path):
    verdicts = {"made": "Solved.", "decorated": "Not yet: wrong answer."}
    names = few(verdicts, "made")
    (tmp_path / "cells.py").write_text(NOTEBOOK % ", ".join(names))
    python = shutil.which("python3", path=NUMBA_PATH)
    done = run(python, tmp_path / "cells.py", PYTHONPATH=BUILD / "python")
    assert done.stdout.splitlines() == [verdicts[name] for name in names], done.stderr
