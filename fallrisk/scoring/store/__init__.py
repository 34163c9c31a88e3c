"""Where runs are kept. Nothing in a store is ever changed or deleted. See docs/store.md."""

from fallrisk.scoring.store.saving import Saved
from fallrisk.scoring.store.store import Store

__all__ = ["Saved", "Store"]
