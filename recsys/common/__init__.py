"""Small things that every stage needs: array types, notices, threads, registries and optional libraries."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
