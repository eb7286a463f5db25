"""Baselines, solvers, training and evaluation for `solitaire_envs`.

The public names are listed in `__init__.pyi`. They load on first use, so that the command line starts without torch
or Numba.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
