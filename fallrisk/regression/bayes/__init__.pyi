from .analysis import TABLES as TABLES
from .study import regress as regress
