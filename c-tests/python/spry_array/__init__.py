"""spry as an array API namespace, on $SPRY_LIBRARY and $SPRY_DEVICE, so that one test runs on NumPy and on spry.

It forwards to the C ABI, and computes nothing itself. Its dtypes are NumPy's, with `bfloat16` beside them.
"""

from math import e, inf, nan, pi

from . import fft, linalg, ndimage, random, signal, special
from ._array import ArgumentError, Array, asarray, from_dlpack
from ._dtypes import *
from ._functions import apply, compile, cond, scan, while_loop
from ._inspection import __array_namespace_info__, can_cast, result_type
from ._operations import *
from ._streams import current_stream, use_stream

__array_api_version__ = "2024.12"
newaxis = None
