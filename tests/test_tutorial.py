"""Follows docs/tutorial.md as a reader would, and compares each command's output with the page's.

The page's `cpp` block is the program, and each `diff` block is an edit to it. A `console` block has
a command after "$ ", and then its output, in which a line of "..." stands for any lines.
"""

import os
import re
from dataclasses import dataclass

import pytest
from binding import BUILD, ROOT
from cases import full_only, run

PAGE = ROOT / "docs" / "tutorial.md"


@dataclass
class Step:
    program: str
    command: str
    output: list[str]


def edited(program, diff):
    lines = diff.splitlines(keepends=True)
    before = "".join(line[1:] for line in lines if not line.startswith("+"))
    after = "".join(line[1:] for line in lines if not line.startswith("-"))
    assert program.count(before) == 1, f"this edit does not fit the program:\n{diff}"
    return program.replace(before, after)


def read_steps():
    steps = []
    program = ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", PAGE.read_text(), re.S | re.M):
        if language == "cpp":
            program = text
        elif language == "diff":
            program = edited(program, text)
        else:
            assert language == "console"
            command, *output = text.splitlines()
            steps.append(Step(program=program, command=command.removeprefix("$ "), output=output))
    return steps


def follow(step, folder, expected_status, **environment):
    (folder / "rows.cu").write_text(step.program)
    path = f"{BUILD}:{os.environ['PATH']}"
    done = run("sh", "-c", f"exec 2>&1; {step.command}", cwd=folder, PATH=path, **environment)
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(line + "\n") for line in step.output
    )
    assert re.fullmatch(pattern, done.stdout), f"update {PAGE.name}; the output is:\n{done.stdout}"
    assert done.returncode == expected_status
    return done.stdout


RUN, FIND_RACE, RACE_IS_FIXED, FIND_STRIDE, STRIDE_IS_FIXED, *GPU_STEPS = read_steps()


@full_only
def test_the_first_program_gives_wrong_sums(tmp_path):
    follow(RUN, tmp_path, 0, GRIDSTRIDE_DEVICE="sim")


def test_the_checker_finds_the_race(tmp_path):
    assert "[race]" in follow(FIND_RACE, tmp_path, 1)


@full_only
def test_the_barrier_fixes_the_race(tmp_path):
    follow(RACE_IS_FIXED, tmp_path, 0)


@full_only
def test_the_profiler_finds_the_strided_loads(tmp_path):
    assert "advice" in follow(FIND_STRIDE, tmp_path, 0)


@full_only
def test_coalescing_leaves_no_advice(tmp_path):
    assert "advice" not in follow(STRIDE_IS_FIXED, tmp_path, 0)


@pytest.mark.parametrize("step", GPU_STEPS, ids=lambda step: step.command.split()[0])
def test_the_finished_program_runs_on_a_gpu(step, real_gpu, tmp_path):
    assert follow(step, tmp_path, 0) == "0 of 256 sums are wrong\n"
