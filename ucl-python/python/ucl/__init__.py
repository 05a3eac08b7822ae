"""Run your own kernels on CUDA, OpenCL and the CPU through one checked API.

>>> import numpy as np, ucl
>>> program = ucl.Program("__kernel void add(__global int *x, int n) { x[get_global_id(0)] += n; }")
>>> x = ucl.asarray([1, 2, 3], np.int32)
>>> program.add(x, 10, size=3)
>>> x.numpy().tolist()
[11, 12, 13]
"""

import os as _os
import sys as _sys

from . import _ucl, algo, fft, npy, random
from ._arguments import Image, Local, Sampler, Texture
from ._array import Array, empty, zeros
from ._device import (
    Device,
    Event,
    ProfileEntry,
    Queue,
    Timer,
    Trace,
    backends,
    default_device,
    devices,
    set_default_device,
)
from ._errors import (
    ArgumentError,
    BuildError,
    BusyError,
    CheckError,
    DeviceLostError,
    DriverError,
    Error,
    FaultError,
    FileError,
    FormatError,
    InvalidError,
    NotFoundError,
    OutOfMemoryError,
    OverflowError,
    ShapeError,
    StaleError,
    UnavailableError,
    UnsupportedError,
)
from ._exchange import asarray, from_dlpack
from ._graph import Graph, Node
from ._program import Kernel, Program, Resources
from ._tune import Trial, Tuning, Variant
from ._types import Parameter

__version__ = _ucl.VERSION

__all__ = [
    "ArgumentError", "Array", "BuildError", "BusyError", "CheckError", "Device", "DeviceLostError",
    "DriverError", "Error", "Event", "FaultError", "FileError", "FormatError", "Graph", "Image",
    "InvalidError", "Kernel", "Local", "Node", "NotFoundError", "OutOfMemoryError", "OverflowError",
    "Parameter", "ProfileEntry", "Program", "Queue", "Resources", "Sampler", "ShapeError",
    "StaleError", "Texture", "Timer", "Trace", "Trial", "Tuning", "UnavailableError",
    "UnsupportedError", "Variant", "algo", "asarray", "backends", "default_device", "devices",
    "empty", "fft", "from_dlpack", "npy", "random", "set_default_device", "zeros",
]  # fmt: skip

# Tracebacks, help and pickles then use the names that users do.
for _name in set(__all__) - {"algo", "fft", "npy", "random"}:
    globals()[_name].__module__ = __name__

# The extras' compilers are found even if their environment is not active.
_ucl.add_package_folders(
    [_os.path.dirname(__path__[0]), *(it for it in _sys.path if str(it).endswith("-packages"))]
)
