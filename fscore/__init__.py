"""Feature selection for patient tables: small panels, and scores that hold on new patients.

The names of `__init__.pyi` load on first use, so importing the package loads no numeric library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
