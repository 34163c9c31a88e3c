"""Reading and writing users' tables and files."""

from fallrisk.tables.cells import as_numbers, as_text, categorical, find_column, fold, place
from fallrisk.tables.files import matching_files, read_text, replacing, write_text
from fallrisk.tables.reading import read_categories, read_parts, read_table
from fallrisk.tables.writing import check_table_path, write_table

__all__ = [
    "as_numbers",
    "as_text",
    "categorical",
    "check_table_path",
    "find_column",
    "fold",
    "matching_files",
    "place",
    "read_categories",
    "read_parts",
    "read_table",
    "read_text",
    "replacing",
    "write_table",
    "write_text",
]
