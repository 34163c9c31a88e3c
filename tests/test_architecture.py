import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "fallrisk"
# From the top down. The modules beside them, such as `errors`, are below all of these.
LAYERS = [
    "cli",
    "workflows",
    "synthetic",
    "reports",
    "scoring",
    "profiling",
    "evaluation",
    "training",
    "checking",
    "etl",
    "concept_maps",
    "regression",
    "bn",
    "metrics",
    "tables",
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    forbidden = (*(f"fallrisk.{above}" for above in LAYERS[: LAYERS.index(layer)]), "pyagrum")
    for path in (PACKAGE / layer).rglob("*.py"):
        assert not [name for name in imported(path) if name.startswith(forbidden)], path
