"""What a CI service needs of the SARIF."""

import json
import shutil

from cases import run
from endings import SOURCE, checked, program
from reports import marked

KINDS = "race out-of-bounds misaligned use-after-free uninitialized barrier deadlock leak api"


def sarif(folder, *words):
    checked(folder, *words)
    (only,) = json.loads((folder / "found.sarif").read_text())["runs"]
    return only


def places(result):
    each = [at["physicalLocation"] for at in result["locations"] + result["relatedLocations"]]
    return [(at["artifactLocation"]["uri"], at["region"]["startLine"]) for at in each]


def test_every_rule_is_described(tmp_path):
    found = sarif(tmp_path, program(), "--", "racy")
    rules = found["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in rules} >= set(KINDS.split())
    for part in ("shortDescription", "fullDescription", "help"):
        assert len({rule[part]["text"] for rule in rules}) == len(rules)
    (result,) = found["results"]
    assert places(result)[0] == (SOURCE.as_uri(), *marked(SOURCE, "// race"))


def test_a_finding_with_no_line_is_put_at_the_top_of_what_was_checked(tmp_path):
    shutil.copy(program(), tmp_path / "bare")
    assert run("strip", tmp_path / "bare").returncode == 0
    found = sarif(tmp_path, "./bare", "--", "leak")
    (result,) = found["results"]
    assert result["ruleId"] == "leak" and set(places(result)) == {("bare", 1)}
    assert "built without -g" in result["locations"][0]["message"]["text"]
