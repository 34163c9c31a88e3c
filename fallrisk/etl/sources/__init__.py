"""Files, databases, and OMOP, FHIR and MEDS exports, read a part at a time.

A `Request` for some rows and columns comes in, and one or more DataFrames of raw cells go out.
Nothing here knows about stays or concepts. Start at `request.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
