"""Inner-product search of vectors, exact and indexed. Nothing here knows about requests or rules."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
