"""The report of a risk-model study. It names no patient."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fallrisk.progress import announce
from fallrisk.regression import Analysis, save
from fallrisk.regression.bayes import TABLES
from fallrisk.reports.drawing import as_data_url, house_style
from fallrisk.reports.pages import write_page
from fallrisk.reports.regression import figures as drawn
from fallrisk.tables import write_table

_FIGURES = {
    "smooths": drawn.linearity_figure,
    "calibration": drawn.calibration_figure,
    "roc": drawn.roc_figure,
}


def write_regression_report(analysis: Analysis, out: str | Path) -> Path:
    """Write `report.html`, `tables/*.csv` and each model's JSON into a folder. Returns the page."""
    announce("Drawing the report")
    tables, models = analysis.tables, analysis.models
    page, *paths = regression_files(Path(out), models)
    with house_style():
        figures = {n: as_data_url(draw(tables[n])) for n, draw in _FIGURES.items() if n in tables}
        chains = {n: as_data_url(drawn.chains_figure(m)) for n, m in models.items()}
    for name, path in zip([*TABLES, *models], paths, strict=True):
        if path.suffix == ".json":
            save(models[name], path)
        elif name in tables:
            write_table(tables[name], path)
        else:
            path.unlink(missing_ok=True)  # an earlier run's would pass for this one's
    records: dict[str, Any] = {
        name: tables[name].to_dict("records") if name in tables else [] for name in TABLES
    }
    write_page(
        "regression.html", page, analysis=analysis, figures=figures, chains=chains, **records
    )
    return page


def regression_files(out: Path, models: Iterable[str]) -> list[Path]:
    tables = (out / "tables" / f"{name}.csv" for name in TABLES)
    return [out / "report.html", *tables, *(out / f"{name}.json" for name in models)]
