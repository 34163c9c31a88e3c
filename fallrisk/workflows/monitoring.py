"""Watching the model in use, and bringing it up to date."""

from dataclasses import replace
from datetime import date, timedelta

from fallrisk import bn, etl
from fallrisk.errors import InputError
from fallrisk.etl.site import Period
from fallrisk.scoring.monitoring import FEWEST_TO_RECALIBRATE, Monitoring, in_use, review_model
from fallrisk.training import AlertRule, days_per_window, metadata_of
from fallrisk.workflows.inputs import AnyModel, AnySite, as_model, as_site
from fallrisk.workflows.scoring import store_of
from fallrisk.workflows.training import train, training_windows


def monitor(site: AnySite) -> Monitoring:
    """Judge the model of the latest run by its stored scores, and the falls that followed them."""
    site = as_site(site)
    return review_model(site, store_of(site))


def update(
    site: AnySite,
    model: AnyModel | None = None,
    *,
    recalibrate: bool = False,
    since: date | None = None,
) -> bn.Model:
    """A new model from an old one, by default that of the latest run, and the site's later days.

    It alerts on the same share of windows as the old one was meant to.
    """
    site = as_site(site)
    old = as_model(model) if model else in_use(site, store_of(site))[1]
    training, period = metadata_of(old), _later_days(site, old, since)
    site = replace(site, settings=site.settings.model_copy(update={"period": period}))
    later = training_windows(site.with_units(training.units))
    if recalibrate and (falls := (later.table["falls"] > 0).sum()) < FEWEST_TO_RECALIBRATE:
        raise InputError(
            f"{site.path}: recalibrating needs {FEWEST_TO_RECALIBRATE} falls, and {period.start} "
            f"to {period.until} has {falls}. Start earlier, or wait for more reports."
        )
    budget = 100 * training.alert_rate / days_per_window(later)
    alerts = AlertRule(round(budget, 2))
    return train(
        later, fall_node=training.fall_node, prior=old, recalibrate=recalibrate, alerts=alerts
    )


def _later_days(site: etl.Site, model: bn.Model, since: date | None) -> Period:
    """It stops where labels stop, so that the days after that are left for the next update."""
    if not site.settings.falls or not (reported := site.settings.falls.complete.last_day):
        raise InputError(f"{site.path}: an update learns from falls. Add `falls`.")
    learned = [source.last_day for source in model.lineage.everything if source.place == site.name]
    starts = [since, site.settings.period.start, site.settings.falls.complete.start]
    starts += [date.fromisoformat(day) + timedelta(days=1) for day in learned]
    first = max(filter(None, starts))
    last = reported - max(site.settings.schedule.length, timedelta(days=1))
    if last < first:
        raise InputError(
            f"{site.path}: the new days start on {first}, and fall reports are complete only "
            f"until {reported}. Wait for more, or move `falls.complete.until` on."
        )
    return Period.model_validate({"from": first.isoformat(), "until": last.isoformat()})
