"""Whether the model in use still suits its hospital.

Stored scores and the falls that followed them come in. A `Monitoring` goes out, with one
recommended action. Start at `review.py`. docs/monitoring.md gives the rules.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
