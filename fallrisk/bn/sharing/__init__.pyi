from .disclosure import rounded as rounded
from .pooling import distinct as distinct
from .states import patients_by_state as patients_by_state
