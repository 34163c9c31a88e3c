"""Who is likely to fall, and why: the daily job, its `store`, and `monitoring`.

A site and its model come in. `Scores` go out, with a caution wherever a feed was faulty, and a
`Run` for the store. Start at `ScoredPeriod` in `scorer.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
