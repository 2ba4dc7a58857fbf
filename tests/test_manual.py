"""The code in the README and the manual runs, and prints what the pages show.

validation/r runs the pages that need R.
"""

import doctest
import re
import runpy
import textwrap
import warnings
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
# The examples in reference.md are the docstrings' own doctests.
PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("docs/**/*.md")} - {ROOT / "docs/reference.md"})]
FENCE = re.compile(r"^```(\w+)\n(.*?)^```", re.S | re.M)


def code_of(page, *languages):
    blocks = FENCE.findall(page.read_text("utf-8"))
    return "\n".join(code for language, code in blocks if language in languages)


def print_warning(message, category, *_):
    print(textwrap.fill(f"{category.__name__}: {message}", 88))


def run_page(page):
    """Run a page's blocks in order, and return the names that they define.

    A `pycon` block is a doctest, whose output includes any `UserWarning`. A `python` block only
    has to run.
    """
    text, names, failures = page.read_text("utf-8"), {"__name__": "manual"}, []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    for block in FENCE.finditer(text):
        language, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            session.globs = names
            # pandas would fit its tables to the terminal.
            display = pd.option_context("display.width", 100, "display.max_columns", 20)
            with display, warnings.catch_warnings(action="always", category=UserWarning):
                warnings.filterwarnings("ignore", "This (will take|has taken)")
                warnings.showwarning = print_warning
                runner.run(session, out=failures.append, clear_globs=False)
    if failures:
        pytest.fail("".join(failures), pytrace=False)
    return names


def runs_without_r(page):
    code = code_of(page, "python", "pycon")
    return code and "dk.r." not in code


@pytest.mark.parametrize("page", [*filter(runs_without_r, PAGES)], ids=lambda p: p.name)
def test_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (ROOT / "docs" / "examples" / "seatbelts.csv").copy_into(tmp_path)
    assert "dk" in run_page(page)


@pytest.mark.parametrize(
    "session", [">>> 1 + 1\n3", ">>> import warnings\n>>> warnings.warn('not shown')"]
)
def test_a_page_with_the_wrong_output_fails(session, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```pycon\n{session}\n```\n")
    with pytest.raises(pytest.fail.Exception, match="Failed example"):
        run_page(page)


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
