from .families import GAMMA as GAMMA
from .measures import MEAN as MEAN, PROPORTION as PROPORTION, RATIO as RATIO
