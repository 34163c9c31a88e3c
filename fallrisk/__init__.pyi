from . import bn as bn, profiling as profiling, regression as regression
from .checking import Checks as Checks
from .cluster import on_cluster as on_cluster
from .concept_maps import ConceptGraph as ConceptGraph, guideline_graph as guideline_graph
from .confidential import PublicError as PublicError
from .errors import (
    FailedCheckError as FailedCheckError,
    InputError as InputError,
    StaleRecordsError as StaleRecordsError,
    StoreError as StoreError,
    UnsuitedModelError as UnsuitedModelError,
)
from .etl import Site as Site, Windows as Windows, load_site as load_site
from .etl.site import OutcomeName as OutcomeName
from .etl.sources import NotExportedError as NotExportedError
from .etl.windows import Measurements as Measurements, Trace as Trace
from .evaluation import Design as Design, Study as Study
from .notices import Kind as Kind, Notice as Notice
from .onboarding import init as init
from .regression.bayes import regress as regress
from .reports import (
    write_check_page as write_check_page,
    write_model_page as write_model_page,
    write_monitoring_page as write_monitoring_page,
    write_regression_report as write_regression_report,
    write_report as write_report,
)
from .scoring import Alarm as Alarm, Saved as Saved, Scores as Scores
from .scoring.monitoring import Monitoring as Monitoring
from .tables import CellError as CellError
from .training import (
    AlertRule as AlertRule,
    CasesWithHistory as CasesWithHistory,
    ModelMetadata as ModelMetadata,
    add_history as add_history,
    model_inputs as model_inputs,
)
from .workflows import (
    BackfillOutcome as BackfillOutcome,
    Replay as Replay,
    Scorer as Scorer,
    backfill as backfill,
    check as check,
    concepts as concepts,
    evaluate as evaluate,
    monitor as monitor,
    pool as pool,
    replay as replay,
    run_job as run_job,
    score as score,
    score_all as score_all,
    share as share,
    starter_map as starter_map,
    suggest as suggest,
    trace as trace,
    train as train,
    update as update,
    validate as validate,
    ward_counts as ward_counts,
    windows as windows,
    write_adjustment as write_adjustment,
    write_cards as write_cards,
    write_demo as write_demo,
    write_outliers as write_outliers,
    write_scores as write_scores,
    write_ward_cards as write_ward_cards,
)
