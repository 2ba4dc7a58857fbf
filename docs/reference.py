"""Writes reference.md from the registry and the docstrings. `make docs` runs it."""

import inspect
import re
import textwrap
from pathlib import Path

import numpy as np

import depthkit as dk
from depthkit._runtime.parameters import declared_parameters

PAGE = Path(__file__).with_name("reference.md")
HEAD = """# Every statistic and η

The entries are the docstrings, as in `help(dk.statistics()["energy"])`.
[Choosing a depth](statistics.md) compares them.

The pattern is x₁…xₙ, the reference is F or the rows Y₁…Yₘ in d columns, and δ is the metric. A cost
is for one point, with K directions. A sample's rank of x is u = (#{Y < x} + ½#{Y = x} + ½)/(m + 1).
Equal points of a pattern spread evenly over the rows, or the probability, that they tie with.
"""


def heading(name, target):
    options = declared_parameters(target)[1:]
    shown = ", ".join(f"`{option.replace(annotation=option.empty)}`" for option in options)
    return f"### `{name}`\n\n" + (f"Options: {shown}.\n\n" if shown else "")


def takes(name, target):
    """What it accepts, and its default η, as a prepared one declares them."""
    rows = np.random.default_rng(0).random((12, 2))
    needed = {"functions": np.sin} if name == "function_class" else {}
    statistic = dk.Depth(rows, name, **needed).scorer.statistic
    least, most = statistic.sizes
    kinds = {
        "curves" if target.takes == "curves" else "points": least == 1,
        "patterns": most > 1,
        "any `metric`": target.takes in ("distances", "any"),
        "`sample_weight`": target.takes_weights,
    }
    etas = dict.fromkeys(statistic.default_eta(size) for size in (least, min(most, 2)))
    default = ", and for patterns ".join(f"`{eta}`" for eta in etas)
    return f"Takes: {', '.join(kind for kind in kinds if kinds[kind])}. Default η: {default}.\n\n"


def markdown(target):
    """Turn a NumPy docstring's sections into paragraphs, a list and a block of code."""
    summary, *parts = re.split(r"^(\w+)\n-+\n", inspect.getdoc(target), flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    options = re.findall(
        r"^(\w[\w, ]*?)(?: : (.*))?\n((?: .*\n)*)", sections.get("Parameters", ""), re.M
    )
    listed = (
        f"* `{name}`{f' ({kind})' * bool(kind)}{': ' * bool(text)}{text}"
        for name, kind, text in options
    )
    blocks = [
        summary,
        "\n".join(" ".join(item.split()) for item in listed),
        sections.get("Notes", ""),
        textwrap.indent(sections.get("References", ""), "> "),
    ]
    text = "".join(f"{block.strip()}\n\n" for block in blocks if block.strip())
    return text.replace("T*", r"T\*") + f"```pycon\n{sections['Examples'].strip()}\n```\n"


def page():
    entries = [HEAD, "## Statistics\n"]
    for name in dk.statistics().built_in:
        target = dk.statistics()[name]
        entries.append(heading(name, target) + takes(name, target) + markdown(target))
    entries.append("## Transforms\n\nTheir options go in `eta_options={...}`.\n")
    for name in dk.etas().built_in:
        entries.append(heading(f'eta="{name}"', dk.etas()[name]) + markdown(dk.etas()[name]))
    return "\n".join(entries)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
