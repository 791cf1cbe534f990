"""The manual's links lead somewhere, and the code keeps to the layers that the manual gives."""

import re

import pytest
from binding import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.M | re.S)


def prose_of(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def is_broken(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return not target.exists() or bool(anchor and anchor not in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", without_code)
    assert [link for link in links if is_broken(page, link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_includes_point_one_way():
    layers = re.findall(r"^\| `src/(\w+)/` \|", (ROOT / "docs/internals.md").read_text(), re.M)
    assert sorted(layers) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    wrong = []
    for depth, layer in enumerate(layers):
        forbidden = layers[depth + 1 :] + ["cpu"] * (layer == "cuda")
        for path in (ROOT / "src" / layer).rglob("*.[ch]"):
            included = re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
            wrong += [f"{path} includes {other}/" for other in included if other in forbidden]
    assert wrong == []
