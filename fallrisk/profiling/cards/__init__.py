"""Units' figures come in, and shrunken estimates and verdicts go out. Start at `report_cards`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
