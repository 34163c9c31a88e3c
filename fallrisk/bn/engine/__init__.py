"""Exact inference for many rows at once. docs/engine.md explains the method.

A network's tables and coded evidence come in. Probabilities and expected counts go out. Start at
`Batch` in `batch`, which runs the compiled `kernels` over a junction `tree`.
"""

from fallrisk.bn.engine.batch import Batch, Potentials
from fallrisk.bn.engine.codes import BLANK, Codes, TableCodes
from fallrisk.bn.engine.tree import JunctionTree, junction_tree

__all__ = ["BLANK", "Batch", "Codes", "JunctionTree", "Potentials", "TableCodes", "junction_tree"]
