from .evidence import (
    encode as encode,
    find_node as find_node,
    observed_states as observed_states,
    split_finding as split_finding,
)
from .inputs import (
    CHARTED as CHARTED,
    WARD as WARD,
    band_names as band_names,
    bands as bands,
    learn_cuts as learn_cuts,
)
from .lineage import refuse_repeats as refuse_repeats
from .sampling import draw_cases as draw_cases, systematic_sample as systematic_sample
