from .further_parents import association as association, with_pairs as with_pairs
from .learner import Learner as Learner
from .outcome import at_base_rate as at_base_rate, unfitted_outcome as unfitted_outcome
