"""What the package knows before it sees any site. Listing it loads none of the code for records."""

import pandas as pd

from fallrisk import concept_maps


def concepts() -> pd.DataFrame:
    """A row for each concept of the guideline graph."""
    graph = concept_maps.guideline_graph()
    return pd.DataFrame(
        {
            "concept": name,
            "group": concept.group,
            "states": ", ".join(concept.states),
            "label": concept.label,
            "definition": concept.definition,
            "parents": ", ".join(graph.parents(name)),
            "source": graph.sources.get(concept.source, concept.source),
        }
        for name, concept in graph.concepts.items()
    )


def starter_map() -> pd.DataFrame:
    """The standard codes that need no line in a site's map, laid out like one."""
    return concept_maps.starter_map(concept_maps.guideline_graph())
