"""Learning a site's model, and deciding where a model may be used.

`Windows` and an optional prior come in. A network goes out, with its alert threshold and its
`ModelMetadata`. Start at `Trainer` in `trainer.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
