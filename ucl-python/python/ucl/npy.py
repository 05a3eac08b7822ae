"""NumPy's files, written whole or not at all. `numpy.load` reads them.

>>> import numpy as np, pathlib, tempfile, ucl
>>> folder = tempfile.TemporaryDirectory()
>>> path = pathlib.Path(folder.name, "state.npz")
>>> ucl.npy.savez(path, x=ucl.asarray([1.5, 2.5]), step=100)
>>> with np.load(path) as state:
...     x, step = ucl.asarray(state["x"]), int(state["step"])
>>> x.numpy().tolist(), step
([1.5, 2.5], 100)
>>> folder.cleanup()
"""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from . import _ucl
from ._errors import ArgumentError
from ._exchange import on_cpu, on_gpu

__all__ = ["save", "savez"]


def save(path: str | os.PathLike[str], array: Any) -> None:
    """Writes one array as a `.npy` file, as `savez` does several."""
    _ucl.save(path, _item(array))


def savez(path: str | os.PathLike[str], /, **arrays: Any) -> None:
    """Writes a `.npz` file, such as a checkpoint, under exactly that name.

    The old file stays unless the new one is whole: if the disk fills, the process is killed, or an
    array came from work that failed. Only another such file is replaced. An array on a device goes
    through the host in small pieces. Any other value is what `numpy.asarray` makes of it.
    """
    _ucl.savez(path, ((name, _item(array)) for name, array in arrays.items()))


def _item(value: Any) -> _ucl._Item:
    array = on_gpu(value, None)
    if array is not None:
        array.wait()
        return _descr(array.dtype), array.shape, array.device._queue, array
    if isinstance(value, np.ma.MaskedArray):
        raise ArgumentError("a masked array would lose its mask; pass `.filled(value)`")
    values = np.asarray(on_cpu(value), order="C")
    return _descr(values.dtype), values.shape, None, values.reshape(-1).view(np.uint8)


def _descr(dtype: np.dtype[Any]) -> str:
    if dtype.hasobject:
        raise ArgumentError(
            "Python's objects cannot be saved; give numbers, text or arrays of them"
        )
    return repr(dtype.str if dtype.names is None else dtype.descr)
