from .cards import Cards as Cards
from .cards import mean_cards as mean_cards
from .cards import overall_index as overall_index
from .cards import proportion_cards as proportion_cards
from .cards import rate_cards as rate_cards
from .cards import ratio_cards as ratio_cards
from .funnels import Funnel as Funnel
from .priors import Benchmark as Benchmark
