"""Everything that is measured at one site."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from fallrisk import bn
from fallrisk.arrays import Bools
from fallrisk.bn.cases import refuse_repeats
from fallrisk.checking import CheckedWindows, refuse_unfit_windows, remarks
from fallrisk.cluster import current_client, in_tasks
from fallrisk.compiled import one_blas_thread
from fallrisk.concept_maps import FALL
from fallrisk.errors import InputError, listing
from fallrisk.etl import Windows
from fallrisk.evaluation import curves
from fallrisk.evaluation.checkpoints import MODEL, RESULTS, ROWS, Checkpoints, Part, Rows
from fallrisk.evaluation.cohort import characteristics
from fallrisk.evaluation.design import Design
from fallrisk.evaluation.experiments import learning_curve, published_steps
from fallrisk.evaluation.forecasts import (
    LOCAL,
    Folds,
    Forecast,
    baselines,
    comparators,
    model_updates,
    other_fall_node,
)
from fallrisk.evaluation.measures import Measured, Outcomes, Row, differences
from fallrisk.evaluation.model_card import further_inputs
from fallrisk.evaluation.study import Study
from fallrisk.evaluation.subgroups import from_the_past, later_patients, subgroups
from fallrisk.metrics import events_needed
from fallrisk.notices import Notice
from fallrisk.privacy import is_shareable, is_small_count
from fallrisk.progress import announce
from fallrisk.training import (
    Trainer,
    check_prior,
    metadata_of,
    mismatches,
    patients_in_several_folds,
    tool_alerts,
)

# These are drawn as curves, and measured by subgroup.
_DETAILED = "local", "frozen", "tool"
_RESULTS = "its results"


class SiteStudy:
    """Finished parts are saved in the folder `keep`, and those already there are not made again."""

    def __init__(self, windows: CheckedWindows, design: Design, keep: Path | None = None) -> None:
        self._remarks = remarks(refuse_unfit_windows(windows))
        _refuse_unmeasurable(windows, design)
        self._windows, self._design, self.checkpoints = windows, design, Checkpoints(keep, windows)
        self._trainer: Trainer | None = None
        needs = design.fall_node, design.alerts
        [self.model] = self.checkpoints.get(MODEL, [Part("its model", needs, self._train)])

    def run(self, external_models: Sequence[bn.Model]) -> Study:
        """Try the site's own model, and other sites', on the same held-out patients."""
        measure = partial(self._measure, external_models)
        return self.checkpoints.get(
            RESULTS, [Part(_RESULTS, (self._design, external_models), measure)]
        )[0]

    def _train(self) -> bn.Model:
        self._trainer, model = _trained(self._windows, self._design)
        return model

    def _measure(self, external_models: Sequence[bn.Model]) -> Study:
        windows, design = self._windows, self._design
        origins = [check_prior(external, windows) for external in external_models]
        if len({origin.site for origin in origins}) < len(origins):
            raise InputError("Two of the models are from the same site. Try them one at a time.")
        for model in external_models:  # by their totals too, in case the site has been renamed
            refuse_repeats(self.model.lineage.own, model.lineage.everything, "Use another model.")
        folds = Folds(windows, design)
        forecasts, past = self._forecasts(folds, external_models)

        announce("Resampling patients")
        outcomes = Outcomes.of(windows, design)
        tool_share = float(tool_alerts(windows)[folds.labelled].mean())
        measured = [Measured(f, outcomes, tool_share, windows) for f in forecasts]
        drawn = [one for one in measured if one.forecast.kind in _DETAILED]
        detailed = [one.forecast for one in drawn]
        notes = [note for origin in origins for note in mismatches(origin, windows)]
        rare = _rare_codes(windows, design.min_patients)
        tables: dict[str, Iterable[Row]] = {
            "sites": [self._model_card(folds)],
            "measures": chain(*(one.rows() for one in measured)),
            "differences": differences(measured),
            "ranking": chain(*(curves.ranking_curve(one, outcomes) for one in drawn)),
            "calibration": chain(*(curves.calibration_bins(one, outcomes) for one in drawn)),
            "smooth_calibration": chain(*map(curves.smooth_calibration, drawn)),
            "decisions": chain(*(curves.decision_curve(one, outcomes) for one in drawn)),
            "subgroups": chain(
                subgroups(folds, detailed, outcomes),
                later_patients(folds, past, detailed[1:], outcomes),
            ),
            "cohort": characteristics(windows, design.min_patients),
            "account": self._account(),
            "concepts": self._concepts(),
            "inputs": (one.row for one in further_inputs(self.model) if one.name not in rare),
            "sensitivity": self._sensitivity(),
            "checks": (remark._asdict() for remark in self._remarks),
            "notes": self._notes(notes, rare),
        }
        tables |= self._experiments(folds, external_models, forecasts, outcomes)
        site: Row = {"site": windows.site.name}
        return Study({name: [site | row for row in rows] for name, rows in tables.items()})

    def _forecasts(
        self, folds: Folds, external_models: Sequence[bn.Model]
    ) -> tuple[list[Forecast], list[Forecast]]:
        """For the labelled windows: each cross-validated forecast, and any from the past alone."""
        design = self._design

        def part(name: str, make: Callable[[], Iterable[Forecast]], *needs: object) -> Part[Rows]:
            fitting = design.folds, design.seed, design.fall_node, design.alerts
            return Part(name, (*fitting, *needs), partial(_as_rows, make, folds.labelled))

        # A trainer is quicker to make again than to send to a worker.
        trainer = None if current_client() else self._trainer
        networks = [part("its folds", partial(_local, folds, trainer))]
        for model in external_models:
            name = f"the model from {metadata_of(model).site}"
            networks.append(part(name, partial(model_updates, folds, model), model))
        comparing = []
        if not design.quick:
            networks.append(part("the other fall node", partial(other_fall_node, folds)))
            concepts = [name for name in metadata_of(self.model).graph.concepts if name != FALL]
            comparing.append(part("the rivals", partial(comparators, folds, concepts)))
        # The comparators spread their own folds over the cluster.
        made = self.checkpoints.get(ROWS, networks, in_tasks) + self.checkpoints.get(
            ROWS, comparing
        )
        (local, *past), *others = ([Forecast(**row) for row in rows] for rows in made)
        simple = (forecast.where(folds.labelled) for forecast in baselines(folds))
        return [local, *chain(*others), *simple], past

    def _experiments(
        self,
        folds: Folds,
        external_models: Sequence[bn.Model],
        forecasts: Sequence[Forecast],
        outcomes: Outcomes,
    ) -> dict[str, Rows]:
        """The tables that need fits of their own."""
        design, anchored = self._design, self._windows.published
        parts: list[Part[Rows]] = []
        for prior in [] if design.quick else [None, *external_models]:
            name = f"learning from {metadata_of(prior).site if prior else 'the guidelines'}"
            curve = partial(_listed, learning_curve, folds, prior, forecasts, outcomes)
            parts.append(Part(name, (design, prior), curve))
        curves = len(parts)
        if anchored is not None and design.published:
            steps = partial(_listed, published_steps, folds, anchored, forecasts[0], outcomes)
            parts.append(Part("the published protocol", design, steps))
        made = self.checkpoints.get(ROWS, parts, in_tasks)
        return {"learning": [*chain(*made[:curves])], "published": [*chain(*made[curves:])]}

    def _model_card(self, folds: Folds) -> Row:
        windows, design, metadata = self._windows, self._design, metadata_of(self.model)
        table, cohort = windows.table, metadata.cohort
        limits = [f"aged {cohort.min_age:g} or over"]
        limits += [f"on {listing(cohort.wards)}"] if cohort.wards else []
        if cohort.exclude_departments:
            limits.append(f"not in {listing(cohort.exclude_departments)}")
        return metadata.model_dump(mode="json", exclude={"graph", "map"}) | {
            **metadata.schedule.model_dump(mode="json"),
            **{f"outcome_{key}": word for key, word in windows.site.settings.outcome},
            "version": metadata.fallrisk_version,
            "cohort": "; ".join(limits),
            "sources": listing(windows.site.settings.events, 40),
            "tool": windows.site.graph.concepts[windows.tool].label if windows.tool else "",
            "stays": table["stay"].nunique(),
            "with_fall": metadata.windows_with_a_fall,
            "falls": table["falls"].sum(),
            "concepts": len(metadata_of(self.model).graph.concepts) - 1,
            "folds": design.folds,
            "resamples": design.resamples,
            "min_patients": design.min_patients,
            "patients_in_several_folds": patients_in_several_folds(table["patient"], folds.fold),
        }

    def _account(self) -> Iterator[Row]:
        for kind, source, fate, rows in self._windows.account.itertuples(index=False):
            few = is_small_count(rows, self._design.min_patients)
            yield {"kind": kind, "source": source, "fate": fate, "rows": None if few else rows}

    def _concepts(self) -> Iterator[Row]:
        outcome = self._windows.site.settings.outcome
        for name, group, known in self._windows.concepts.itertuples(index=False):
            label = self._windows.site.graph.concepts[name].label
            if name == FALL and not outcome.is_a_fall:
                label = outcome.name
            yield {"concept": name, "label": label, "group": group, "known": round(known, 2)}

    def _sensitivity(self) -> Iterator[Row]:
        announce("Sensitivity by concept group")
        with one_blas_thread:
            groups = bn.group_sensitivity(self.model, FALL)
        for _, row in groups.iterrows():
            yield {str(name): value for name, value in row.items()}

    def _notes(self, others: list[Notice], rare: set[str]) -> Iterator[Row]:
        notices = (*others, *self._windows.notices)
        worded = (notice.words(self._design.min_patients) for notice in notices)
        for note in (*metadata_of(self.model).notes, *self.model.notes, *worded):
            if not any(name in note for name in rare):
                yield {"note": note}


def _rare_codes(windows: Windows, min_patients: int) -> set[str]:
    """The unmapped codes that too few patients have for them to be named in results."""
    about, summaries, _ = windows.measurements
    patient = windows.table["patient"].reindex(summaries["window"]).set_axis(summaries.index)
    patients = patient.groupby(summaries["measurement"], observed=True).nunique()
    rare = patients.index[is_small_count(patients.to_numpy(), min_patients)]
    return set(rare).intersection(about.index[about["code"] != ""])


def saved_results(
    checkpoints: Checkpoints, design: Design, external_models: Sequence[bn.Model]
) -> Study | None:
    """What `SiteStudy.run` gave before, which needs no windows."""
    return checkpoints.recall(RESULTS, _RESULTS, (design, external_models))


def _trained(windows: Windows, design: Design) -> tuple[Trainer, bn.Model]:
    trainer = Trainer(windows, fall_node=design.fall_node)
    return trainer, trainer.train(design.alerts)


def _local(folds: Folds, trainer: Trainer | None) -> Iterator[Forecast]:
    """The first fold always sets out from the whole model, so that resuming changes no digit."""
    trainer = trainer or _trained(folds.windows, folds.design)[0]
    yield folds.by_model(LOCAL, "local", trainer)
    yield from from_the_past(folds, trainer)


def _as_rows(make: Callable[[], Iterable[Forecast]], chosen: Bools) -> Rows:
    return [vars(forecast.where(chosen)) for forecast in make()]


def _listed(make: Callable[..., Iterable[Row]], *arguments: object) -> Rows:
    return list(make(*arguments))


def _refuse_unmeasurable(windows: Windows, design: Design) -> None:
    site, table = windows.site, windows.table
    if not site.settings.falls:
        raise InputError(
            f"{site.path}: with no `falls` source there is nothing to evaluate against."
        )
    fallers, patients = table["patient"][table[FALL] == "yes"].nunique(), table["patient"].nunique()
    least = max(2, design.min_patients)
    if not is_shareable(fallers, least) or not (table[FALL] == "no").any():
        raise InputError(
            f"{site.path}: too few of its {patients:,} patients fell. Evaluation needs at least "
            f"{least}, and about {events_needed()} falls to measure AUROC to within 0.05. Use a "
            "longer period."
        )
    if design.folds > patients:
        raise InputError(f"{site.path}: choose from 2 to {patients:,} folds, not {design.folds}.")
