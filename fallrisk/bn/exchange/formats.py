"""Network files, in the format of their extension."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from fallrisk.bn.exchange import bif, genie, hugin, netica
from fallrisk.bn.exchange.draft import check_cells
from fallrisk.bn.exchange.names import NameRule, Renaming, renamed
from fallrisk.bn.exchange.statements import in_file
from fallrisk.bn.network import Network
from fallrisk.errors import InputError, listing
from fallrisk.tables import read_text, require_file, write_text

MOST_MEGABYTES = 512


class _Format(NamedTuple):
    read: Callable[[Path], Network]
    write: Callable[[Network], Iterator[str]]  # line by line
    node_names: NameRule
    state_names: NameRule


def _from_text(read: Callable[[str], Network]) -> Callable[[Path], Network]:
    def from_file(path: Path) -> Network:
        text = read_text(path, most_megabytes=MOST_MEGABYTES)
        with in_file(path):
            return read(text)

    return from_file


def _from_xdsl(path: Path) -> Network:
    require_file(path)
    with in_file(path):
        _check_size(path.stat().st_size)
        return genie.read(path.read_bytes())


_FORMATS = {
    ".bif": _Format(_from_text(bif.read), bif.write, bif.NODE_NAMES, bif.STATE_NAMES),
    ".xdsl": _Format(_from_xdsl, genie.write, genie.NAMES, genie.NAMES),
    ".net": _Format(_from_text(hugin.read), hugin.write, hugin.NODE_NAMES, hugin.STATE_NAMES),
    ".dne": _Format(_from_text(netica.read), netica.write, netica.NAMES, netica.NAMES),
}
SUFFIXES = tuple(_FORMATS)


def read_network(path: Path) -> Network:
    """The network in a BIF, GeNIe, Hugin or Netica file."""
    try:
        return _format(path).read(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check access.") from None


def write_network(network: Network, path: Path) -> list[Renaming]:
    """Write atomically and at full precision. Returns the names that had to change."""
    form = _format(path)
    with in_file(path):  # nothing is written that would be too large to read
        check_cells(sum(node.table.size for node in network.values()))
        network, changes = renamed(network, form.node_names, form.state_names)
        text = "\n".join([*form.write(network), ""])
        _check_size(len(text))
    write_text(path, text)
    return changes


def _format(path: Path) -> _Format:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path}: a network file's name must end in one of {listing(SUFFIXES)}.")
    return _FORMATS[path.suffix.lower()]


def _check_size(size: int) -> None:
    if size > MOST_MEGABYTES * 2**20:
        raise InputError(f"a network file may have at most {MOST_MEGABYTES} MB.")
