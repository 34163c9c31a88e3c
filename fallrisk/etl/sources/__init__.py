"""Files and databases, read a part at a time. Each reader yields at least one part.

`database` is imported only where it is used, as SQLAlchemy is slow to import.
"""

from fallrisk.etl.sources.files import read_files
from fallrisk.etl.sources.request import Request

__all__ = ["Request", "read_files"]
