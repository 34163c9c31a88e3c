"""Code systems: their names, and how their codes are compared."""

import re
from functools import lru_cache

from fallrisk.tables import normalize_text

_OID, _HL7 = "urn:oid:2.16.840.1.113883.6.", "http://terminology.hl7.org/CodeSystem/"
# Each system's other names, with those that FHIR and OMOP give it.
_NAMES = {
    "snomedct": ("SNOMED", "SCT", "http://snomed.info/sct", f"{_OID}96"),
    "loinc": ("http://loinc.org", f"{_OID}1"),
    "icnp": (f"{_HL7}icnp", f"{_OID}97"),
    "nandai": ("NANDA", "http://www.nanda.org/", f"{_HL7}nanda", f"{_OID}20"),
    "nic": (
        "https://nursing.uiowa.edu/cncce/nursing-interventions-classification-overview",
        *(f"{_HL7}nic", f"{_OID}15"),
    ),
    "noc": (f"{_HL7}noc", f"{_OID}16"),
    "atc": ("http://www.whocc.no/atc", f"{_OID}73"),
    "icd10": ("http://hl7.org/fhir/sid/icd-10", f"{_OID}3"),
    "icd10cm": ("http://hl7.org/fhir/sid/icd-10-cm", f"{_OID}90"),
    "rxnorm": ("http://www.nlm.nih.gov/research/umls/rxnorm", f"{_OID}88"),
}
# Codes of these systems have a fixed width, so zeros that a spreadsheet ate can be put back.
_WIDTHS = {"nandai": 5, "nic": 4, "noc": 4}


def _bare(name: str) -> str:
    """Punctuation is dropped, except between digits: OIDs may differ by nothing else."""
    return re.sub(r"^https?:|^urn:oid:|(?!(?<=\d)\.\d)[\W_]", "", normalize_text(name))


_ALIASES = {_bare(name): key for key, names in _NAMES.items() for name in names}


@lru_cache(1024)
def system_key(name: str) -> str:
    """One spelling for `NANDA-I`, `nanda i`, `NANDA` and its URI."""
    key = _bare(name)
    return _ALIASES.get(key, key)


def is_standard(name: str) -> bool:
    return system_key(name) in _NAMES


def systems_within(system: str) -> tuple[str, ...]:
    """The systems whose map lines apply to this one's codes."""
    return (system, "icd10") if system == "icd10cm" else (system,)


def code_key(code: str, system: str, width: int = 0) -> str:
    """A code, or a pattern of codes, as it is compared."""
    code = normalize_text(code)
    if system.startswith("icd"):
        return "..".join(end.replace(".", "") for end in code.split(".."))
    return code.zfill(_WIDTHS.get(system, width)) if code.isdigit() else code
