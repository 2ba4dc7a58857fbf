"""The core knows no plugin, and plugins know only the core's public names."""

import ast
import re
from pathlib import Path

from depthkit import hookspecs

ROOT = Path(__file__).parents[1]


def test_the_core_imports_no_plugin():
    for source in (ROOT / "depthkit").rglob("*.p[xy]*"):
        if source.suffix != ".pyc":
            assert "depthkit_plugins" not in source.read_text("utf-8"), source


def test_plugins_use_only_public_names():
    for source in (ROOT / "plugins").rglob("*.pyx"):
        assert not re.search(r"depthkit\._|from depthkit c?import .*\b_", source.read_text("utf-8"))
    for source in (ROOT / "plugins").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text("utf-8"))):
            names = []
            if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "depthkit":
                names = [*node.module.split("."), *(alias.name for alias in node.names)]
            elif isinstance(node, ast.Import):
                names = [part for alias in node.names for part in alias.name.split(".")]
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "cls"):
                names = [node.attr]
            assert not [name for name in names if re.match("_(?!_|replace$)", name)], (
                source,
                node.lineno,
            )


def test_every_hook_is_documented():
    manual = (ROOT / "docs" / "extending.md").read_text("utf-8")
    hooks = [name for name in vars(hookspecs) if name.startswith("depthkit_")]
    assert hooks
    assert [hook for hook in hooks if hook not in manual] == []
