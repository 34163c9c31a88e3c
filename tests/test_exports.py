"""Whatever the API takes, returns or raises can be named without importing an inner module."""

import ast
import inspect
import re
import sys
from pathlib import Path
from typing import get_args

import fallrisk

FACES = [fallrisk, fallrisk.bn, fallrisk.profiling, fallrisk.regression]
PUBLIC = [getattr(face, name) for face in FACES for name in face.__all__]
# Working parts that some results carry. No public function takes or returns one.
WORKING_PARTS = {
    "bn": {"JunctionTree", "Potentials"},
    "concept_maps": {"Arc", "Concept", "NumericConcept", "SiteMap", "SourceMap"},
    "etl": {"Cohort", "Schedule", "SiteFile"},
    "feeds": {"Baseline"},
    "profiling": {"Family"},
    "regression": {"Design", "RandomInterceptFit"},
}


def is_working_part(found):
    return found.__name__ in WORKING_PARTS.get(found.__module__.split(".")[1], ())


def names_in(module):
    """A module's names, with those that it imports for the type checker alone."""
    names = dict(vars(sys.modules[module]))
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(ast.unparse(node.body), names)
    return names


def classes_in(hint, names):
    hint = getattr(hint, "__forward_arg__", hint)
    if isinstance(hint, str):
        # A graph is generic only to the type checker.
        yield from classes_in(eval(hint.replace("DiGraph[str]", "DiGraph"), names), names)
    elif "Literal[" not in str(hint)[:15]:
        if inspect.isclass(hint) and hint.__module__.startswith("fallrisk."):
            yield hint
        for part in hint if isinstance(hint, list) else get_args(hint):
            yield from classes_in(part, names)


def annotated_classes(thing):
    """Our classes in a function's signature, or in a class's public fields and methods."""
    parts = [thing]
    if inspect.isclass(thing):
        members = (m for n, m in vars(thing).items() if n == "__init__" or not n.startswith("_"))
        parts += [getattr(m, "fget", None) or getattr(m, "func", m) for m in members]
    names = names_in(thing.__module__)
    for part in parts:
        for name, hint in getattr(part, "__annotations__", {}).items():
            if not name.startswith("_"):
                yield from classes_in(hint, names)


def test_every_type_that_the_api_takes_or_returns_is_exported():
    missing = {
        f"{found.__module__}.{found.__name__}, in {thing.__name__}"
        for thing in PUBLIC
        if inspect.isclass(thing) or inspect.isfunction(thing)
        for found in annotated_classes(thing)
        if found not in PUBLIC and not (inspect.isclass(thing) and is_working_part(found))
    }
    assert not missing, "\n".join(sorted(missing))


def test_every_error_is_exported():
    defined = {
        name
        for path in Path(fallrisk.__file__).parent.rglob("*.py")
        for name in re.findall(r"^class (\w+Error)\(", path.read_text("utf-8"), re.MULTILINE)
    }
    # Only readers tell these two apart. To a caller, each is an `InputError`.
    assert defined - {name for face in FACES for name in face.__all__} == {
        "LineError",
    }
