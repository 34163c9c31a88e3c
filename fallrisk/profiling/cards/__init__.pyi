from .peers import SIGNIFICANT as SIGNIFICANT
from .report_cards import FLAGGED as FLAGGED
from .wording import card_text as card_text, figure_style as figure_style, summary as summary
