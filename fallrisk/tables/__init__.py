"""Reading and writing users' tables, as people really save them.

CSV, Parquet and Excel files come in. DataFrames go out, or an error that names the file and the
row. Start at `reading.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
