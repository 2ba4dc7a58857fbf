"""All the code in the README and the manual runs. validation/r runs the pages that need R."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page, language="python"):
    return "\n".join(
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if code_of(p) and "dk.r." not in code_of(p)], ids=lambda p: p.name
)
def test_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    exec(compile(code_of(page), page, "exec"), names)
    assert "dk" in names


@pytest.mark.parametrize(
    "script", sorted((ROOT / "docs" / "examples").glob("*.py")), ids=lambda p: p.name
)
def test_an_example(script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(script)
    assert (tmp_path / f"{script.stem}.png").stat().st_size > 10_000


def test_the_reference_is_up_to_date_and_complete():
    page = runpy.run_path(ROOT / "docs" / "reference.py")["page"]()
    assert page == (ROOT / "docs" / "reference.md").read_text("utf-8"), "Run: make docs"
    for entry in page.partition("## Transforms")[0].split("\n### ")[1:]:
        assert all(part in entry for part in ("- Cost: ", "- Blind to: ", "\n> ", ">>> ")), entry
