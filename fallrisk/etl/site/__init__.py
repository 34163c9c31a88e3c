"""The site file: where a hospital's tables are, what their columns mean, and when to score.

A YAML file and its maps come in, and a checked `Site` goes out. No record is read here. Start at
`load_site` in `loading.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
