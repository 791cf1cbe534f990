"""`gridstride nvcc -o` on what is not a plain file, also under names that nvcc cannot take."""

import os
import stat
import subprocess

import pytest
from cases import gridstride, run

GOALS = [("a,b/x", []), ("a,b/x", ["-c"]), ("plain", ["-lib"])]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a,b").mkdir()
    (tmp_path / "main.c").write_text("int main(void) { return 7; }\n")
    return tmp_path


def build(folder, output, *options):
    done = gridstride("nvcc", *options, "main.c", "-o", output, cwd=folder)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("output, options", GOALS)
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_device_is_only_written_to(folder, output, options, is_linked):
    device = folder / ("null" if is_linked else output)
    try:
        os.mknod(device, stat.S_IFCHR | 0o600, os.makedev(1, 3))
        device.write_bytes(b"")
    except PermissionError:
        pytest.skip("this user cannot make a device here")
    if is_linked:
        (folder / output).symlink_to(device)
    build(folder, output, *options)
    assert device.lstat().st_mode == stat.S_IFCHR | 0o600
    assert (folder / output).is_symlink() == is_linked


@pytest.mark.parametrize("output, options", GOALS)
def test_a_pipe_gets_the_bytes(folder, output, options):
    os.mkfifo(folder / output, 0o600)
    command = "timeout", "60", "sh", "-c", 'exec cat "$0" > copy', output
    with subprocess.Popen(command, cwd=folder):
        build(folder, output, *options)
    assert (folder / output).lstat().st_mode == stat.S_IFIFO | 0o600
    assert b"\x7fELF" in (folder / "copy").read_bytes()


@pytest.mark.parametrize("exists", [False, True])
def test_a_link_is_followed(folder, exists):
    if exists:
        (folder / "real").write_text("old")
    (folder / "a,b/x").symlink_to("../real")
    build(folder, "a,b/x")
    assert (folder / "a,b/x").is_symlink() and run(folder / "real").returncode == 7


def test_a_folder_is_refused(folder):
    done = gridstride("nvcc", "main.c", "-o", "a,b", cwd=folder)
    assert done.returncode == 1 and "cannot write a,b: Is a directory" in done.stderr
