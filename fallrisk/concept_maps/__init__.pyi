from .amounts import read_amount as read_amount
from .graph import (
    DATA as DATA,
    FALL as FALL,
    PRECAUTIONS as PRECAUTIONS,
    Arc as Arc,
    Concept as Concept,
    ConceptGraph as ConceptGraph,
    History as History,
    Name as Name,
    NumericConcept as NumericConcept,
    TimeRule as TimeRule,
    guideline_graph as guideline_graph,
)
from .lines import (
    ACCEPT as ACCEPT,
    IGNORE as IGNORE,
    MAP_COLUMNS as MAP_COLUMNS,
    NUMBER as NUMBER,
    Line as Line,
    lines_as_written as lines_as_written,
    read_lines as read_lines,
    starter_lines as starter_lines,
    starter_map as starter_map,
)
from .patterns import ValuePattern as ValuePattern, verbatim as verbatim
from .reading import (
    DRUGS as DRUGS,
    MIXED as MIXED,
    NOT_UNDERSTOOD as NOT_UNDERSTOOD,
    Miss as Miss,
    Reading as Reading,
    Statement as Statement,
)
from .site_map import SiteMap as SiteMap, SourceMap as SourceMap
from .systems import (
    code_key as code_key,
    is_standard as is_standard,
    system_key as system_key,
    systems_within as systems_within,
)
from .units import are_alike as are_alike, is_a_unit as is_a_unit, unit_key as unit_key
