from .comparators import (
    Comparators as Comparators,
    constant_risks as constant_risks,
    tool_risks as tool_risks,
)
from .compatibility import (
    check_for_scoring as check_for_scoring,
    check_prior as check_prior,
    definitions as definitions,
    differing as differing,
    is_renamed as is_renamed,
    mismatches as mismatches,
)
from .guidelines import collected as collected, guideline_prior as guideline_prior
from .history import CasesWithHistory as CasesWithHistory, add_history as add_history
from .inputs import model_inputs as model_inputs
from .metadata import (
    FALLING as FALLING,
    NUMBERS as NUMBERS,
    FallNode as FallNode,
    ModelMetadata as ModelMetadata,
    map_lines as map_lines,
    metadata_of as metadata_of,
)
from .notices import TrainingNote as TrainingNote
from .recalibration import Recalibrator as Recalibrator
from .sharing import pool_sites as pool_sites, share_site as share_site
from .splits import (
    falls_and_a_sample as falls_and_a_sample,
    patient_folds as patient_folds,
    patients_in_several_folds as patients_in_several_folds,
)
from .thresholds import (
    AlertRule as AlertRule,
    days_per_window as days_per_window,
    overlap as overlap,
    tool_alerts as tool_alerts,
)
from .trainer import Trainer as Trainer, recalibrated as recalibrated
