from .connection import (
    cause as cause,
    database_url as database_url,
    read_only_connection as read_only_connection,
)
from .database import (
    column_batches as column_batches,
    read_database_query as read_database_query,
    read_database_table as read_database_table,
    read_query_over_files as read_query_over_files,
    table_names as table_names,
)
from .fields import (
    CLOCK as CLOCK,
    DATE as DATE,
    Address as Address,
    Day as Day,
    Encoding as Encoding,
    Names as Names,
    SitePath as SitePath,
    Zone as Zone,
    listed as listed,
)
from .request import Request as Request, read_files as read_files
from .standards import views as views
from .standards.results import UNCLEAR as UNCLEAR
from .standards.view import (
    FAULT as FAULT,
    ID_COLUMNS as ID_COLUMNS,
    LISTING_COLUMNS as LISTING_COLUMNS,
    STANDING as STANDING,
    NotExportedError as NotExportedError,
)
from .wide import ALL_OTHERS as ALL_OTHERS, WIDE_ROLES as WIDE_ROLES, lengthened as lengthened
