from .disclosure import rounded as rounded
from .pooling import distinct as distinct
