"""Imports run one way: each part of the package uses only those listed before it."""

import ast
from pathlib import Path

import pytest

import xentcli

ROOT = Path(xentcli.__file__).parent
LAYERS = ["errors", "parallel", "spool", "core", "text", "tables", "read", "infer", "stats", "document"]
LAYERS += ["reports", "render", "cli", "api"]
ONLY = {"render": {"errors", "core", "tables", "document", "render"}, "reports": set(LAYERS) - {"infer"}}
MODULES = [path for path in ROOT.rglob("*.py") if path.parent != ROOT or not path.name.startswith("__")]


def layers_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("xentcli"):
            yield from (f"{node.module}.{name.name}".split(".")[1] for name in node.names)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_module_imports_only_from_above(path):
    layer = path.relative_to(ROOT).parts[0].removesuffix(".py")
    allowed = set(LAYERS[: LAYERS.index(layer) + 1]) & ONLY.get(layer, set(LAYERS))
    assert set(layers_imported_by(path)) - {"__version__"} <= allowed


def test_the_core_spells_no_option():
    spelling = [path.name for path in (ROOT / "core").glob("*.py") if " --" in path.read_text("utf-8")]
    assert spelling == []
