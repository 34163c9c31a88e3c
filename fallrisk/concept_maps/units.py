"""Units as laboratories and UCUM spell them. pint converts them, and is loaded only to do so."""

import re
from functools import cache, lru_cache
from typing import Any

from fallrisk.tables import normalize_text

# Records ignore letter case, so `m` is always milli: no laboratory reports megalitres.
_PREFIXES = {"": "", "k": "kilo", "d": "deci", "c": "centi", "m": "milli", "n": "nano"}
_PREFIXES |= {"u": "micro", "μ": "micro", "mc": "micro", "p": "pico", "f": "femto"}
_METRIC = {"g": "gram", "l": "liter", "m": "meter", "mol": "mole", "s": "second", "pa": "pascal"}
_METRIC |= {"eq": "equivalent", "iu": "activity", "u": "activity", "osm": "osmole"}
_SPELLINGS = {
    "degC": "cel; °c; c; degc; degreesc; celsius",
    "degF": "°f; f; degf; degreesf; fahrenheit",
    "mmHg": "mmhg",
    "cmH2O": "cmh2o",
    "percent": "%; percent",
    "pound": "lb; lbs; lb_av",
    "ounce": "oz; oz_av",
    "inch": "in; in_i; inch; inches",
    "second": "sec; seconds",
    "minute": "min; mins; minute; minutes; 분",
    "hour": "h; hr; hrs; hour; hours",
    "day": "d; day; days",
    "milliliter": "cc",
    "microliter": "mm3; cumm",
    "activity": "unit; units",
    "1": "; 1; beats; breaths; insp; cells; 회",
    "1/minute": "bpm",
    "1e3": "k; thou",
}
_NAMES = {p + m: prefix + name for p, prefix in _PREFIXES.items() for m, name in _METRIC.items()}
_NAMES |= {one.strip(): name for name, ones in _SPELLINGS.items() for one in ones.split(";")}
_POWER_OF_TEN = re.compile(r"[x×]?10[*^e](\d\d?)")  # noqa: RUF001
_OF_SCORES = ("1", "score", "point", "points", "pt", "pts", "점")
_LONGEST = 30


@lru_cache(4096)
def unit_key(written: str) -> str:
    """One spelling for `mm[Hg]` and `mmHg`. A score's points are no unit, so they give `""`."""
    key = re.sub(r"\{.*?\}|[\[\] ]", "", normalize_text(written.replace("º", "°")))
    return "" if key in _OF_SCORES else key.replace("μ", "u")


def is_a_unit(written: str) -> bool:
    """Whether text after a number is its unit, as `mmol/L` is and `rails up` is not."""
    key = unit_key(written)
    return not key or _factors(key) is not None


def convert(amount: float, unit: str, to: str) -> float | None:
    """None where that takes more than the units, as between mg/dL and mmol/L. Both are keys."""
    if (line := _conversion(unit, to)) is None:
        return None
    slope, offset = line
    # Rounded, so that 98.6 °F is on the same side of a cut as 37 °C.
    return float(f"{slope * amount + offset:.10g}")


def are_alike(unit: str, other: str) -> bool:
    return convert(1, unit, other) == 1


@lru_cache(4096)
def _conversion(unit: str, to: str) -> tuple[float, float] | None:
    """As a slope and an offset."""
    given, wanted = _factors(unit), _factors(to)
    if unit == to or (given and given == wanted):
        return 1, 0
    if not given or not wanted:
        return None
    import pint  # slow to load, and most sites never need it

    try:
        (scale, units), (new_scale, new_units) = _parsed(given), _parsed(wanted)
        zero, one = (
            _registry().Quantity(amount * scale, units).to(new_units).magnitude / new_scale
            for amount in (0.0, 1.0)
        )
    except pint.PintError:
        return None
    return one - zero, zero


def _factors(key: str) -> list[str] | None:
    """The first over each of the others, in pint's names. Only these names ever reach pint."""
    if len(key) > _LONGEST:
        return None
    factors = []
    for part in key.split("/"):
        if power := _POWER_OF_TEN.fullmatch(part):
            factors.append(f"1e{power[1]}")
        elif part in _NAMES:
            factors += _NAMES[part].split("/")
        elif part[-1] in "23" and part[:-1] in ("m", "cm"):
            factors.append(f"{_NAMES[part[:-1]]}**{part[-1]}")
        else:
            return None
    return factors


def _parsed(factors: list[str]) -> tuple[float, Any]:
    """pint's units take no plain numbers, so those are kept beside them."""
    scale, units = 1.0, _registry().Unit("")
    for position, factor in enumerate(factors):
        if factor[0].isdigit():
            scale *= float(factor) ** (-1 if position else 1)
        else:
            units = units / _registry().Unit(factor) if position else _registry().Unit(factor)
    return scale, units


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    # How these relate to moles depends on the substance, so each is a dimension of its own.
    for name in ("equivalent", "activity", "osmole"):
        registry.define(f"{name} = [clinical_{name}]")
    return registry
