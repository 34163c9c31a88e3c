"""Cross-validation at one site, and external validation across sites.

A site's windows and other sites' models come in. A `Study` goes out: tables that name no patient.
Start at `site_study`, which runs `forecasts` and then `measures`. `advice` says what they mean.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
