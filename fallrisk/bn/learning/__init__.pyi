from .learner import Learner as Learner
from .outcome import at_base_rate as at_base_rate
