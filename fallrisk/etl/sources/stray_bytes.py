"""SQLite stores any bytes as text, and its driver ends a query at the first that is not UTF-8."""

import sqlalchemy as sa


class _Undecoded:
    """In the place of such a cell."""


def is_about_stray_bytes(error: sa.exc.OperationalError) -> bool:
    return str(error.orig).startswith("Could not decode to UTF-8")


def tolerate_stray_bytes(connection: sa.Connection) -> None:
    """Decoding in Python is slow, so it is asked for only once the driver has failed."""
    driver = connection.connection.driver_connection
    assert driver is not None
    driver.text_factory = _decoded


def blank_stray_bytes(columns: list[list[object]]) -> list[tuple[int, int]]:
    """Blank the cells that were tolerated, and give the row and the column of each."""
    found = [
        (row, column)
        for column, cells in enumerate(columns)
        for row, cell in enumerate(cells)
        if cell is _Undecoded
    ]
    for row, column in found:
        columns[column][row] = None
    return found


def _decoded(cell: bytes) -> object:
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return _Undecoded
