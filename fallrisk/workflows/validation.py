"""Evaluating at one site, and validating across several."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from fallrisk import bn
from fallrisk.cluster import current_client, results, submit
from fallrisk.confidential import public_message
from fallrisk.errors import FailedCheckError, InputError
from fallrisk.etl import Site, Windows, load_site
from fallrisk.etl.windows import portable
from fallrisk.evaluation import (
    FEW_SITES,
    Checkpoints,
    Design,
    SiteStudy,
    Study,
    external_models_for,
    incompatible_sites,
    saved_results,
)
from fallrisk.progress import announce, within
from fallrisk.workflows.inputs import AnyModel, AnySite, as_model, as_site
from fallrisk.workflows.training import checked_windows

Result = TypeVar("Result")

_log = logging.getLogger("fallrisk")

# With more sites each is read twice, so that memory holds one site's windows at a time.
_MOST_HELD = 2


def evaluate(site: AnySite, models: Sequence[AnyModel] = (), design: Design | None = None) -> Study:
    """Cross-validate a site's own model by patient, and try other sites' `models` beside it."""
    design, others = design or Design(), [as_model(model) for model in models]
    built = checked_windows(site, published=design.published)
    with within(built.site.name):
        return SiteStudy(built, design).run(others)


def validate(
    sites: Sequence[AnySite],
    design: Design | None = None,
    *,
    keep: str | Path | None = None,
    tell: Callable[[str], object] | None = None,
) -> Study:
    """Evaluate each site with the other sites' models, or beyond a few sites with their pool.

    Finished work goes into the folder `keep`, from which a later run resumes. A site that fails is
    left out, and named in the table `failures`. `tell` hears of both as they happen. A serious
    finding at any site raises `FailedCheckError`, once every site has been checked.

    Only `tell` hears a failure's full message, which may quote a record. Without it, the logger
    `fallrisk` hears what the table holds.
    """
    if isinstance(sites, str) or len(sites) < 2:
        raise InputError("Validation needs two sites or more. For one site, use `evaluate`.")
    run = _Run(design or Design(), Path(keep).absolute() if keep else None, len(sites))
    failures = []
    failed_checks = []

    def fail(site: str, failure: _Failure) -> None:
        failures.append({"site": site, "reason": failure.reason})
        told = (failure.in_full or failure.reason) if tell else failure.reason
        (tell or _log.warning)(f"{site} is left out. {told}")

    def each(jobs: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result]]:
        # A few sites take turns, and each spreads its own parts over the cluster.
        spread = current_client() and len(sites) > FEW_SITES
        outcomes = _as_tasks(jobs.values()) if spread else (_attempt(job) for job in jobs.values())
        for n, (name, outcome) in enumerate(zip(jobs, outcomes, strict=True), 1):
            announce(f"{n} of {len(jobs)} sites done")
            if not isinstance(outcome, _Failure):
                yield name, outcome
            elif outcome.stops_the_run:
                failed_checks.append(outcome.in_full)
            else:
                fail(name, outcome)
        if failed_checks:
            raise FailedCheckError("\n".join(failed_checks))

    named = _by_name(sites, fail)
    trained = dict(each({name: partial(run.train, site) for name, site in named.items()}))
    for name, reason in incompatible_sites({name: one.model for name, one in trained.items()}):
        fail(name, _Failure(reason))
        del trained[name]
    externals = external_models_for({name: one.model for name, one in trained.items()})
    jobs = {
        name: partial(run.test, named[name], one, externals[name]) for name, one in trained.items()
    }
    studies = []
    for _, (study, notes) in each(jobs):
        studies.append(study)
        for note in notes:
            (tell or _log.warning)(note)
    if not studies:
        first = "{site}: {reason}".format_map(failures[0])
        raise InputError(f"No site could be validated. The first to fail was {first}")
    return Study.merged([*studies, Study({"failures": failures})])


class _Trained(NamedTuple):
    model: bn.Model
    checkpoints: Checkpoints
    held: SiteStudy | None


class _Run(NamedTuple):
    """The two steps at a site. Every site must take the first before any can take the second."""

    design: Design
    keep: Path | None
    sites: int

    def train(self, site: AnySite) -> _Trained:
        study = self._study(site)
        return _Trained(study.model, study.checkpoints, study if self.sites <= _MOST_HELD else None)

    def test(
        self, site: AnySite, trained: _Trained, externals: Sequence[bn.Model]
    ) -> tuple[Study, list[str]]:
        if finished := saved_results(trained.checkpoints, self.design, externals):
            return finished, trained.checkpoints.notes
        study = trained.held or self._study(site)
        study.checkpoints.continues(trained.checkpoints)
        with within(as_site(site).name):
            return study.run(externals), study.checkpoints.notes

    def _study(self, site: AnySite) -> SiteStudy:
        built = checked_windows(site, published=self.design.published)
        with within(built.site.name):
            return SiteStudy(built, self.design, self.keep)


class _Failure(NamedTuple):
    reason: str  # fit to share
    in_full: str = ""
    stops_the_run: bool = False


def _by_name(sites: Sequence[AnySite], fail: Callable[[str, _Failure], None]) -> dict[str, AnySite]:
    loaded: list[AnySite] = []
    for site in sites:
        # Not `as_site`, whose refusal of an output must stop the run and not just this site.
        try:
            if not isinstance(site, Windows):
                own = site if isinstance(site, Site) else load_site(site)
                site = portable(own) if current_client() else own
            loaded.append(site)
        except InputError as error:
            fail(str(site), _Failure(public_message(error), str(error)))
    for name, times in Counter(as_site(site).name for site in loaded).items():
        if times > 1:
            raise InputError(f"{times} of the sites are named {name!r}. Give each its own `name`.")
    return {as_site(site).name: site for site in loaded}


def _as_tasks(jobs: Iterable[Callable[[], Result]]) -> Iterator[Result | _Failure]:
    from distributed import KilledWorker

    for future in [submit(partial(_attempt, job)) for job in jobs]:
        try:
            yield from results([future])
        except KilledWorker:
            yield _Failure("It ended every worker that tried it. They may need more memory.")


def _attempt(job: Callable[[], Result]) -> Result | _Failure:
    try:
        return job()
    except InputError as error:
        return _Failure(public_message(error), str(error), isinstance(error, FailedCheckError))
    except Exception as error:  # another library's message may quote a record
        return _Failure(f"It stopped with {type(error).__name__}. Try `fallrisk evaluate` on it.")
