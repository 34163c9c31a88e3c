from .loading import KEY_COLUMNS as KEY_COLUMNS, Site as Site, load_site as load_site
from .schema import site_schema as site_schema
from .settings import (
    Cohort as Cohort,
    Falls as Falls,
    OutcomeName as OutcomeName,
    Schedule as Schedule,
)
from .tables import (
    STAYS as STAYS,
    TRANSFERS as TRANSFERS,
    AnyTable as AnyTable,
    Coverage as Coverage,
    EventTable as EventTable,
    FallTable as FallTable,
    Injury as Injury,
    Period as Period,
    StayTable as StayTable,
    TableAboutStays as TableAboutStays,
)
