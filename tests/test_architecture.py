import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "fallrisk"
# From the top down. The modules beside them, such as `errors`, serve any of these.
LAYERS = [
    *("cli", "workflows", "synthetic", "reports", "scoring", "profiling", "evaluation", "training"),
    *("checking", "feeds", "onboarding"),
    *("etl.windows", "etl.records", "etl.rows", "etl.site", "etl.sources"),
    *("concept_maps", "regression", "bn", "metrics", "tables"),
]
# Where `attrs` are put on the tables that the API returns, or are taken off again.
EDGES = {
    *("scoring/run.py", "tables/cells.py", "tables/writing.py"),
    *("bn/queries/risk.py", "bn/queries/sensitivity.py"),
    *("regression/bayes/model.py", "regression/bayes/screening.py"),
}


def folder(name):
    return PACKAGE.joinpath(*name.removeprefix("fallrisk.").split("."))


def nodes(layer):
    for path in folder(layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield path, node


def imported(layer):
    """Each file beside the full name of each thing that it imports."""
    for path, node in nodes(layer):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((path, prefix + alias.name) for alias in node.names)


def test_attrs_are_used_only_at_the_edges():
    """pandas drops them at a merge, so nothing inside may rely on them."""
    users = {
        path.relative_to(PACKAGE).as_posix()
        for path, node in nodes("")
        if isinstance(node, ast.Attribute) and node.attr == "attrs"
    }
    assert {name for name in users if not name.startswith("cli/")} <= EDGES


def test_every_package_has_a_layer():
    packages = [*PACKAGE.glob("*/__init__.py"), *PACKAGE.glob("etl/*/__init__.py")]
    assert {path.parent for path in packages} == {*map(folder, LAYERS), PACKAGE / "etl"}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    forbidden = (*(f"fallrisk.{above}." for above in LAYERS[: LAYERS.index(layer)]), "pyagrum.")
    assert not [found for found in imported(layer) if f"{found[1]}.".startswith(forbidden)]


@pytest.mark.parametrize("layer", LAYERS)
def test_no_package_imports_the_inner_modules_of_another(layer):
    others = tuple(f"fallrisk.{other}." for other in LAYERS if other != layer)
    if not layer.startswith("etl."):
        others += ("fallrisk.etl.",)
    for path, name in imported(layer):
        if name.startswith(others):
            assert folder(name).parent.is_dir(), (path, name)
            assert not folder(name).with_suffix(".py").exists(), (path, name)
