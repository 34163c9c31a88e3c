"""The report of an evaluation or a cross-site validation. It names no patient."""

from pathlib import Path
from typing import Any

from fallrisk.evaluation import (
    FEW_SITES,
    MOST_POOLS,
    TABLES,
    Study,
    cohort_tests,
    conclusions,
    is_many,
    overview,
    summary,
)
from fallrisk.progress import announce
from fallrisk.reports.drawing import as_data_url, house_style
from fallrisk.reports.pages import is_page, write_page
from fallrisk.reports.study import figures as drawn
from fallrisk.tables import write_table, write_text


def write_report(study: Study, out: str | Path) -> Path:
    """Write `report.html`, `results.json` and `tables/*.csv` into a folder. Returns the page.

    If `out` ends in `.html`, only the page is written.
    """
    announce("Drawing the report")
    page, *others = report_files(Path(out))
    template, content = ("study_many.html", _many) if is_many(study) else ("study.html", _few)
    with house_style():
        failures = study["failures"].to_numpy().tolist()
        write_page(template, page, failures=failures, outcome=study.outcome, **content(study))
    if others:
        write_text(others[0], study.to_json())
        for table, path in zip(study.values(), others[1:], strict=True):
            write_table(table, path)
    return page


def report_files(out: Path) -> list[Path]:
    if is_page(out):
        return [out]
    tables = (out / "tables" / f"{name}.csv" for name in TABLES)
    return [out / "report.html", out / "results.json", *tables]


def _few(study: Study) -> dict[str, Any]:
    return {
        "sites": [_site(site) for site in study.by_site()],
        "tests": cohort_tests(study["cohort"]).set_index("characteristic").to_dict("index"),
        "everything": study.records(),
    }


def _many(study: Study) -> dict[str, Any]:
    table = overview(study)
    return {
        "rows": table.astype(object).where(table.notna(), None).to_dict("records"),
        "summary": summary(table),
        "figure": as_data_url(drawn.overview_figure(table)),
        "small_counts_shown": (study["sites"]["min_patients"] == 1).any(),
        "few_sites": FEW_SITES,
        "most_pools": MOST_POOLS,
    }


def _site(site: Study) -> dict[str, object]:
    figures = {
        "comparison": drawn.comparison_figure,
        "curves": drawn.curves_figure,
        "learning": drawn.learning_figure,
        "subgroups": drawn.subgroup_figure,
    }
    tables = site.records()
    return {
        **next(iter(tables["sites"])),
        "tables": tables,
        "conclusions": conclusions(site),
        "figures": {name: as_data_url(draw(site)) for name, draw in figures.items()},
    }
