"""Results come in, and self-contained HTML pages go out.

Start at `check_page`, the simplest. Each page fills a file in `templates/` through `pages`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
