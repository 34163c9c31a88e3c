"""Networks to and from other tools: BIF, GeNIe, Hugin and Netica files, and pgmpy models.

Start at `formats`, which picks a format's module by the file's extension. Each reader fills in a
`draft`, so that a mistake is reported with its line.
"""

from fallrisk.bn.exchange.cas import read_cas as read_cas
from fallrisk.bn.exchange.formats import (
    SUFFIXES as SUFFIXES,
    read_network as read_network,
    write_network as write_network,
)
from fallrisk.bn.exchange.names import Renaming as Renaming
from fallrisk.bn.exchange.pgmpy_models import from_pgmpy as from_pgmpy, to_pgmpy as to_pgmpy
