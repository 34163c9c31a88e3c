"""Training a site's model, and preparing models for other hospitals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from typing import NamedTuple, TypeVar

from fallrisk import bn, checking, feeds, training
from fallrisk.cluster import current_client
from fallrisk.errors import InputError
from fallrisk.etl import Windows
from fallrisk.etl.records import EventRows, SiteRecords, read_and_summarise
from fallrisk.etl.rows import period_of
from fallrisk.etl.windows import build_and_summarise
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.progress import within
from fallrisk.workflows.inputs import AnyModel, AnySite, as_model, as_site, serves

Summary = TypeVar("Summary")


@dataclass(frozen=True, kw_only=True)
class TrainingWindows(checking.CheckedWindows):
    """With all else that training needs of the records, so that they are read only once."""

    records: SiteRecords = field(repr=False)
    arrivals: dict[str, list[feeds.PartArrivals]] = field(repr=False)


class _PartSummary(NamedTuple):
    leaks: checking.Exposure | None
    arrivals: feeds.PartArrivals


def _summarise(records: SiteRecords, events: EventRows) -> _PartSummary:
    return _PartSummary(
        checking.summary_for_leaks(records, events), feeds.training_arrivals(records, events)
    )


def checked_windows(site: AnySite, *, published: bool = False) -> checking.CheckedWindows:
    """A site's windows, with the tests for leaks."""
    if isinstance(site, checking.CheckedWindows) and serves(site, published=published):
        return site
    built, records, parts = _read(site, checking.summary_for_leaks, published=published)
    return checking.checked(built, records, chain(*parts.values()))


def training_windows(site: AnySite) -> TrainingWindows:
    """As `checked_windows`, and with what shows how the site's feeds usually look."""
    if isinstance(site, TrainingWindows):
        return site
    built, records, parts = _read(site, _summarise)
    checked = checking.checked(built, records, (part.leaks for part in chain(*parts.values())))
    arrivals = {name: [part.arrivals for part in own] for name, own in parts.items()}
    if current_client():  # the findings stayed on the workers
        records, arrivals = read_and_summarise(
            built.site, period_of(built.site), feeds.training_arrivals
        )
    return TrainingWindows(**vars(checked), records=records, arrivals=arrivals)


def _read(
    site: AnySite,
    summarise: Callable[[SiteRecords, EventRows], Summary],
    *,
    published: bool = False,
) -> tuple[Windows, SiteRecords, dict[str, list[Summary]]]:
    """Windows that are built already are kept, though their records must be read again."""
    loaded = as_site(site)
    with within(loaded.name):
        if not (isinstance(site, Windows) and serves(site, published=published)):
            return build_and_summarise(loaded, summarise, published=published)
        plain = Windows(**{one.name: getattr(site, one.name) for one in fields(Windows)})
        return plain, *read_and_summarise(loaded, period_of(loaded), summarise)


def train(
    site: AnySite,
    *,
    fall_node: training.FallNode = "logistic",
    prior: AnyModel | None = None,
    recalibrate: bool = False,
    alerts: training.AlertRule | None = None,
) -> bn.Model:
    """A site's model, from all of its windows. Save it with `fallrisk.bn.save`.

    The prior is the guideline graph's, under another site's model if one is given. With
    `recalibrate`, that model learns only a base rate, a slope and a threshold.

    A serious finding that the site file does not name as `reviewed` raises `FailedCheckError`.
    """
    earlier, alerts = as_model(prior) if prior else None, alerts or training.AlertRule()
    if recalibrate and not earlier:
        raise InputError("To recalibrate, give the other site's model as the prior.")
    built = training_windows(site)
    remarks = checking.remarks(checking.refuse_unfit_windows(built))
    if earlier and recalibrate:
        model = training.recalibrated(built, earlier, alerts)
    else:
        model = training.Trainer(built, fall_node=fall_node, prior=earlier).train(alerts)
    metadata = training.metadata_of(model)
    metadata.checks = [remark.text for remark in remarks]
    metadata.baseline = feeds.baseline_of_training(
        built.records, built.arrivals, built.table, metadata.subjects
    )
    if metadata.baseline and (shifted := metadata.baseline.shifted):
        metadata.notes.append(str(training.TrainingNote.SHIFTED(names=shifted)))
    return replace(model, about=metadata.model_dump(mode="json"))


def share(model: AnyModel, min_patients: int = MIN_PATIENTS) -> bn.Model:
    """A copy to send to another hospital. It shows no cell that rests on fewer patients."""
    loaded = as_model(model)
    return (training.share_site if loaded.about else bn.shareable)(loaded, min_patients)


def pool(models: Sequence[AnyModel]) -> bn.Model:
    """Several hospitals' models as one prior, in which no patient's records count twice."""
    loaded = [as_model(model) for model in models]
    return training.pool_sites(loaded) if any(model.about for model in loaded) else bn.pool(loaded)
