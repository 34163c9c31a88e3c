"""Setting up a new hospital: `drafting` writes its site file, and `suggesting` its map.

Its tables come in, and files for a person to review go out. Start at `drafting`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
