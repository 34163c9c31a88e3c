from .bayes.analysis import Analysis as Analysis
from .bayes.fitting import Settings as Settings, fit as fit
from .bayes.holdout import Holdout as Holdout
from .bayes.model import RiskModel as RiskModel
from .bayes.model_file import load as load, save as save
from .bayes.screening import screen as screen
from .bayes.validation import validate as validate
from .formulas.formula import Formula as Formula
from .mcmc.sampler import Chains as Chains, NotConvergedError as NotConvergedError
