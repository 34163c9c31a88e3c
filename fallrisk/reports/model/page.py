"""A page that shows a model: its picture, odds ratios, sensitivity and tables."""

from pathlib import Path

from fallrisk import bn
from fallrisk.concept_maps import FALL
from fallrisk.reports.drawing import as_data_url, house_style
from fallrisk.reports.model.figure import network_figure
from fallrisk.reports.pages import write_page
from fallrisk.training import metadata_of

MOST_ROWS_SHOWN = 64


def write_model_page(model: bn.Model, path: str | Path, node: str | None = None) -> None:
    """One offline HTML file. Sensitivity is shown for `node`, by default the model's outcome."""
    training = metadata_of(model) if model.about else None
    labels = {name: c.label for name, c in training.graph.concepts.items()} if training else {}
    node = node or (model.outcome.name if model.outcome else FALL if training else None)
    by_node = bn.sensitivity(model, node).to_dict("records") if node else []
    by_group = bn.group_sensitivity(model, node).to_dict("records") if node and model.groups else []
    with house_style():
        picture = as_data_url(network_figure(model, labels))
    write_page(
        "model.html",
        Path(path),
        model=model,
        training=training,
        notes=[*(training.notes if training else []), *model.notes],
        label=lambda name: labels.get(name, name),
        picture=picture,
        node=node,
        by_node=by_node,
        by_group=by_group,
        odds_ratios=bn.odds_ratios(model).to_dict("records"),
        nodes=bn.node_summary(model).to_dict("records"),
        table_of=lambda name: bn.node_table(model, name),
        most_rows=MOST_ROWS_SHOWN,
    )
