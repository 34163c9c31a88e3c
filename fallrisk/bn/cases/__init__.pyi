from .evidence import (
    encode as encode,
    find_node as find_node,
    observed_states as observed_states,
    split_finding as split_finding,
)
from .lineage import refuse_repeats as refuse_repeats
from .sampling import draw_cases as draw_cases, systematic_sample as systematic_sample
