"""Code systems: their names, and how their codes are compared."""

import re

from fallrisk.tables.cells import fold

_ALIASES = {"nanda": "nandai", "snomed": "snomedct", "sct": "snomedct"}
# Codes of these systems have a fixed width, so zeros that a spreadsheet ate can be put back.
_WIDTHS = {"nandai": 5, "nic": 4, "noc": 4}


def system_key(name: str) -> str:
    """One spelling for `NANDA-I`, `nanda i` and `NANDA`."""
    key = re.sub(r"[\W_]", "", fold(name))
    return _ALIASES.get(key, key)


def systems_within(system: str) -> tuple[str, ...]:
    """The systems whose map lines apply to this one's codes."""
    return (system, "icd10") if system == "icd10cm" else (system,)


def code_key(code: str, system: str, width: int = 0) -> str:
    """A code, or a pattern of codes, as it is compared."""
    code = fold(code)
    if system.startswith("icd"):
        return "..".join(end.replace(".", "") for end in code.split(".."))
    return code.zfill(_WIDTHS.get(system, width)) if code.isdigit() else code
