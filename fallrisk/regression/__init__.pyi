from .bayes.analysis import Analysis as Analysis
from .bayes.fitting import Settings as Settings, fit as fit
from .bayes.model import RiskModel as RiskModel, load as load, save as save
from .bayes.patients import Holdout as Holdout
from .bayes.screening import screen as screen
from .bayes.validation import validate as validate
from .formulas.formula import Formula as Formula
from .mcmc.sampler import Chains as Chains, NotConvergedError as NotConvergedError
