"""A trained model, on disk and at run time: its folder, networks and vectors. Fitting is in `training`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
