"""A page that shows a model: its picture, odds ratios, sensitivity and tables."""

from pathlib import Path

from fallrisk import bn
from fallrisk.concept_maps import FALL
from fallrisk.evaluation import further_inputs
from fallrisk.reports.drawing import as_data_url, house_style
from fallrisk.reports.model.figure import network_figure, statistics_figure
from fallrisk.reports.pages import write_page
from fallrisk.training import metadata_of

MOST_ROWS_SHOWN = 64


def write_model_page(model: bn.Model, path: str | Path, node: str | None = None) -> None:
    """One offline HTML file. Sensitivity is shown for `node`, by default the model's outcome."""
    training = metadata_of(model) if model.about else None
    labels = {name: c.label for name, c in training.graph.concepts.items()} if training else {}
    if training and not training.outcome.is_a_fall:
        labels[FALL] = training.outcome.name
    found = further_inputs(model) if training else []
    summarised = [one for one in found if one.nodes]
    statistics = {
        name: f"{one.label}: {statistic}" for one in found for statistic, name in one.nodes.items()
    }
    labels |= statistics
    node = node or (model.outcome.name if model.outcome else FALL if training else None)
    by_node = bn.sensitivity(model, node).to_dict("records") if node else []
    by_group = bn.group_sensitivity(model, node).to_dict("records") if node and model.groups else []
    with house_style():
        picture = as_data_url(network_figure(model, labels, left_out=statistics))
        shapes = as_data_url(statistics_figure(model, summarised)) if summarised else None
    write_page(
        "model.html",
        Path(path),
        model=model,
        training=training,
        notes=[*(training.notes if training else []), *model.notes],
        label=lambda name: labels.get(name, name),
        picture=picture,
        shapes=shapes,
        found=[one.row for one in found],
        summarised=summarised,
        statistics=statistics,
        node=node,
        by_node=by_node,
        by_group=by_group,
        odds_ratios=bn.odds_ratios(model).to_dict("records"),
        nodes={row["node"]: row for row in bn.node_summary(model).to_dict("records")},
        table_of=lambda name: bn.node_table(model, name),
        most_rows=MOST_ROWS_SHOWN,
    )
