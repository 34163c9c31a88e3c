from .cases.inputs import Input as Input
from .cases.lineage import Lineage as Lineage, Source as Source
from .classifier import NetworkClassifier as NetworkClassifier
from .exchange.names import Renaming as Renaming
from .files import (
    check_model_path as check_model_path,
    from_pgmpy as from_pgmpy,
    load as load,
    read_cases as read_cases,
    read_structure as read_structure,
    save as save,
    to_pgmpy as to_pgmpy,
)
from .learning.learner import fit as fit
from .learning.structure import Structure as Structure
from .learning.updating import fade as fade, update as update
from .logistic import Logistic as Logistic
from .model import Fit as Fit, Model as Model
from .model_file import model_from_text as model_from_text, model_text as model_text
from .network import Network as Network, Node as Node, table_shape as table_shape
from .queries.explanation import (
    explain as explain,
    most_telling as most_telling,
    value_of_information as value_of_information,
)
from .queries.posterior import posterior as posterior, posteriors as posteriors
from .queries.risk import Predictor as Predictor, predict as predict
from .queries.sensitivity import group_sensitivity as group_sensitivity, sensitivity as sensitivity
from .queries.summary import (
    node_summary as node_summary,
    node_table as node_table,
    odds_ratios as odds_ratios,
)
from .sharing.disclosure import shareable as shareable
from .sharing.pooling import pool as pool
