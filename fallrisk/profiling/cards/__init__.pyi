from .peers import SIGNIFICANT as SIGNIFICANT
from .wording import card_text as card_text, figure_style as figure_style, summary as summary
