from .families import GAMMA as GAMMA, MEAN as MEAN, PROPORTION as PROPORTION, RATIO as RATIO
from .unit_table import KEYS as KEYS
