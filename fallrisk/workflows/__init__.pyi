from .guidelines import concepts as concepts, starter_map as starter_map
from .inputs import as_site as as_site, files_read as files_read, windows as windows
from .monitoring import monitor as monitor, update as update
from .onboarding import check as check, suggest as suggest, trace as trace, write_demo as write_demo
from .profiling import (
    ward_counts as ward_counts,
    write_adjustment as write_adjustment,
    write_cards as write_cards,
    write_outliers as write_outliers,
    write_ward_cards as write_ward_cards,
)
from .scoring import (
    BackfillOutcome as BackfillOutcome,
    Replay as Replay,
    Scorer as Scorer,
    backfill as backfill,
    check_scores_path as check_scores_path,
    replay as replay,
    run_job as run_job,
    score as score,
    score_all as score_all,
    write_scores as write_scores,
)
from .training import (
    pool as pool,
    share as share,
    train as train,
    training_windows as training_windows,
)
from .validation import evaluate as evaluate, validate as validate
