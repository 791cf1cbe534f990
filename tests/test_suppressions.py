"""Files of suppressions as people write and save them."""

import pytest
from cases import gridstride
from endings import SOURCE, program
from reports import check, marked

(LINE,) = marked(SOURCE, "// race")
PLACE = f"{SOURCE.name}:{LINE}"


def is_suppressed(rules, cwd):
    done = check("--suppressions", rules, program(), "--", "racy", cwd=cwd)
    suppressed = done.report["summary"]["suppressed"]
    assert done.returncode == (not suppressed) == ("matched nothing" in done.stderr), done.stderr
    return suppressed == 1


@pytest.mark.parametrize(
    "text, is_matched",
    [
        ("race racy\t# why\n", True),
        ("\trace\t\tracy\t\r\n\f\n", True),
        ("# one file\n\ufeffrace racy", True),
        ("# an old Mac's\rrace racy\r", True),
        ("race racy#why", False),
        (f"race ./programs/{PLACE}", True),
        (f"race .//programs/./{SOURCE.name}", True),
        (f"race ../tests/programs/{PLACE}\t#why\r\n", True),
        ("* ./prog*/*.cu", True),
        (f"race {SOURCE}:{LINE}", True),
        (f"race {SOURCE.parent}/../programs/*", True),
        (f"race ./{PLACE}", False),
        (f"race ./programs/{SOURCE.name}:1", False),
        (f"race /programs/{PLACE}", False),
    ],
)
def test_forms(tmp_path, text, is_matched):
    (tmp_path / "rules").write_bytes(text.encode())
    assert is_suppressed(tmp_path / "rules", SOURCE.parents[1]) == is_matched


def test_a_path_from_the_files_own_folder_and_through_a_link(tmp_path):
    (tmp_path / "ci[1]").mkdir()
    (tmp_path / "link").symlink_to(SOURCE.parent)
    (tmp_path / "ci[1]" / "rules").write_text(f"race ../link/{PLACE}\n")
    assert is_suppressed("ci[1]/rules", tmp_path)


def test_utf16_is_refused_with_the_fix(tmp_path):
    (tmp_path / "rules").write_text("race racy\n", encoding="utf-16")
    done = gridstride("check", "--suppressions", tmp_path / "rules", program())
    assert done.returncode == 2 and "save it as UTF-8" in done.stderr
