"""The JSON Schema of a site file, by which an editor completes and checks it."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from fallrisk.answers import NO, YES
from fallrisk.concept_maps import Concept, Name
from fallrisk.etl.site.settings import SiteFile
from fallrisk.etl.sources import CLOCK, DATE, listed
from fallrisk.settings import DURATION

# The other parts may lie over a view's or a concept's own settings, so they can leave any out.
_WHOLE = ("_Described", "Falls", "Reporting", "Arc", "Export")
_TYPED = {"1": 1, "no": False}


class _Described(SiteFile):
    """A fallrisk site file. docs/site-file.md explains each setting."""

    concepts: dict[Name, Concept] = {}  # type: ignore[assignment]  # noqa: RUF012


class _AsWritten(GenerateJsonSchema):
    """fallrisk reads each value as text, but an editor gives it YAML's type unless it is quoted."""

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["number", "string"], "pattern": r"^[-+.\deE]+$"}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["integer", "string"], "pattern": r"^\d+$"}

    def bool_schema(self, schema: Any) -> JsonSchemaValue:
        words = (*YES, *NO, "on", "off")
        spellings = {form for word in words for form in (word, word.title(), word.upper())}
        return {"enum": [True, False, 1, 0, *sorted(spellings)]}

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        words = schema["expected"]
        return {"enum": [*words, *(_TYPED[word] for word in words if word in _TYPED)]}

    def date_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "pattern": f"^{DATE}$"}

    def time_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["string", "integer"], "pattern": f"^{CLOCK}$"}

    def timedelta_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "pattern": f"^{DURATION}$"}

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        inner = super().function_before_schema(schema)
        is_one_or_many = schema["function"]["function"] is listed
        return {"anyOf": [inner["items"], inner]} if is_one_or_many else inner

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().model_schema(schema)
        if schema["cls"].__name__ not in _WHOLE:
            described.pop("required", None)
        return described


def site_schema() -> dict[str, Any]:
    described = _Described.model_json_schema(schema_generator=_AsWritten)
    return {"$schema": _AsWritten.schema_dialect, **described, "title": "Site file"}
