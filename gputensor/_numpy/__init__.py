"""NumPy's everyday names beyond the standard, composed from its functions."""

from typing import TYPE_CHECKING

from .. import lib as lib
from . import (
    calculus,
    elementwise,
    from_host,
    grids,
    histograms,
    joining,
    matrices,
    nan_reductions,
    padding,
    progressions,
    quantiles,
    searching,
    spellings,
    standard,
    statistics,
    summation,
    windows,
    writing,
)
from .calculus import *
from .elementwise import *
from .from_host import *
from .grids import *
from .histograms import *
from .joining import *
from .matrices import *
from .nan_reductions import *
from .padding import *
from .progressions import *
from .quantiles import *
from .searching import *
from .spellings import *
from .statistics import *
from .summation import *
from .windows import *
from .writing import *

# Type checkers see the names imported above, and the standard's functions as they are declared.
if not TYPE_CHECKING:
    _replacing = {
        **standard.EXTENDED,
        "concatenate": standard.EXTENDED["concat"],
        "__getattr__": from_host.borrowed,
    }
    globals().update(_replacing)
    _MODULES = (
        calculus, elementwise, from_host, grids, histograms, joining, matrices, nan_reductions, padding,
        progressions, quantiles, searching, spellings, statistics, summation, windows, writing,
    )  # fmt: skip
    __all__ = ["lib", *_replacing, *(name for module in _MODULES for name in module.__all__)]
