from .cells import (
    CellError as CellError,
    Provenance as Provenance,
    absent_from as absent_from,
    as_numbers as as_numbers,
    as_text as as_text,
    categorical as categorical,
    find_column as find_column,
    for_a_caller as for_a_caller,
    is_among as is_among,
    location as location,
    normalize_text as normalize_text,
    number as number,
    provenance as provenance,
    required_column as required_column,
    shown as shown,
    spelling as spelling,
    with_provenance as with_provenance,
)
from .faults import (
    Fault as Fault,
    is_skipping_faults as is_skipping_faults,
    restating_faults as restating_faults,
    skip_or_refuse as skip_or_refuse,
    skip_rest_or_refuse as skip_rest_or_refuse,
    skipping_faults as skipping_faults,
)
from .files import (
    declare_files as declare_files,
    matching_files as matching_files,
    read_text as read_text,
    refuse_overwrite as refuse_overwrite,
    replacing as replacing,
    require_file as require_file,
    tracking_files as tracking_files,
    write_text as write_text,
)
from .formats import (
    EXCEL as EXCEL,
    MOST_COLUMNS as MOST_COLUMNS,
    PARQUET as PARQUET,
    ReadOptions as ReadOptions,
    explaining as explaining,
    open_table as open_table,
)
from .notation import Notation as Notation, notation_of as notation_of, number_in as number_in
from .reading import (
    PART_ROWS as PART_ROWS,
    as_frame as as_frame,
    read_categories as read_categories,
    read_parts as read_parts,
    read_table as read_table,
)
from .time_formats import (
    DateFormat as DateFormat,
    FormatEvidence as FormatEvidence,
    settle_formats as settle_formats,
    shows_an_example as shows_an_example,
)
from .time_spellings import DateOrder as DateOrder
from .times import Times as Times, as_times as as_times, read_times as read_times
from .undecoded import accounted_for as accounted_for
from .writing import check_table_path as check_table_path, write_table as write_table
