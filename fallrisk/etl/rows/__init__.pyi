from .account import USED as USED, Account as Account, RowDispositions as RowDispositions
from .cells import FEW_PATIENTS as FEW_PATIENTS, Rows as Rows
from .reading import read_in_parts as read_in_parts, read_whole as read_whole
from .scope import (
    EVERYTHING as EVERYTHING,
    HISTORY_DAYS as HISTORY_DAYS,
    HISTORY_SPAN as HISTORY_SPAN,
    Scope as Scope,
    period_of as period_of,
)
from .skipped import ANYBODY as ANYBODY
from .source import Source as Source
