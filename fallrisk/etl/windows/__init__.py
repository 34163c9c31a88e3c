"""Clinical records to each concept's state at each prediction time, and whether a fall followed.

`SiteRecords` come in, and `Windows` go out. Training and scoring both use this code, so its rules
of time hold for both. Start at `windows_of` in `building.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
