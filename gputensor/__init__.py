"""NumPy-style arrays on any GPU, through WebGPU."""

# isort: off
# The array comes first: it imports the modules that its methods forward to.
from ._array import Array as Array
# isort: on

from . import fft as fft
from . import linalg as linalg
from . import random as random
from ._api.constants import *
from ._api.control import *
from ._api.creation import *
from ._api.cumulative import *
from ._api.data_types import *
from ._api.elementwise import *
from ._api.exchange import *
from ._api.grids import *
from ._api.inspection import *
from ._api.joining import *
from ._api.linear_algebra import *
from ._api.logic import *
from ._api.manipulation import *
from ._api.ranges import *
from ._api.reductions import *
from ._api.repeating import *
from ._api.searching import *
from ._api.selection import *
from ._api.sets import *
from ._api.sorting import *
from ._api.statistics import *
from ._api.transcendental import *
from ._core.stats import Stats as Stats
from ._display.insight import *
from ._engine.device import Device as Device
from ._jit.calls import *
from ._numpy import *
from ._spatial.blocks import *
from ._spatial.convolution import *
from ._spatial.filters import *
from ._spatial.pooling import *
from ._user.kernels import *
from ._user.sharing import *

__version__ = "0.1.0"
