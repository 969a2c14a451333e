"""circuit-workbench: draw, load, constrain and learn probabilistic circuits.

The public names are listed in `__init__.pyi`. Each is imported on first use, which keeps this import quick.
"""

import lazy_loader

from workbench.views import inline as _inline

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_inline.register()
