"""Arrays from other libraries' arrays."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _streams, _ucl
from ._array import (
    DLPACK_CODES,
    DLPACK_CPU,
    DLPACK_CUDA,
    DLPACK_MANAGED,
    DLPACK_PINNED,
    Array,
    Memory,
    Storage,
    converted,
    empty,
    row_major,
    upload,
)
from ._device import Device, Queue, device_called, device_of, queue_for
from ._errors import ArgumentError, InvalidError
from ._types import DType, native, type_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

_KINDS = {code: kind for kind, code in DLPACK_CODES.items()}


def asarray(
    values: Any,
    dtype: DTypeLike | None = None,
    *,
    device: Device | str | None = None,
    memory: Memory = "device",
    queue: Queue | None = None,
) -> Array:
    """`values` as an array on a device.

    What is in the host's memory is copied, on every device, and converted to a `dtype` that holds
    it. An array of ucl's, or a CUDA array of CuPy, PyTorch, JAX or Numba, stays where it is and is
    shared, unless the call asks for another device, memory or type.
    """
    is_placed = device is not None or queue is not None
    array = on_gpu(values, queue_for(device, queue).device if is_placed else None)
    if array is None:
        return upload(converted(on_cpu(values), dtype), queue_for(device, queue), memory)
    on = queue_for(device, queue) if is_placed else array.device._queue
    if dtype is not None and np.dtype(dtype) != array.dtype:
        return upload(converted(array.numpy(), dtype), on, memory)
    is_there = memory == array.memory or (memory, array.memory) == ("device", "managed")
    if on.device is array.device and is_there:
        return array
    result = empty(array.shape, array.dtype, memory=memory, queue=on)
    result.set(array, queue=on)
    return result


def from_dlpack(source: Any, *, device: Device | str | None = None) -> Array:
    """An array that shares the memory of any object with `__dlpack__`, and keeps it alive.

    It is on the CUDA device that has that memory, or on the device 'host'. Name a `device` only
    if you opened that one with options.
    """
    return _from_dlpack(source, None if device is None else device_of(device), device is not None)


def on_gpu(value: Any, preferred: Device | None) -> Array | None:
    """`value` itself if it is an array, or the array that shares its CUDA memory."""
    if isinstance(value, Array):
        return value
    if isinstance(value, np.ndarray):
        return None
    is_records = getattr(getattr(value, "dtype", None), "names", None)
    if hasattr(value, "__dlpack_device__") and not is_records:
        is_cuda = value.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_MANAGED)
        return _from_dlpack(value, preferred, False) if is_cuda else None
    interface = getattr(value, "__cuda_array_interface__", None)
    return interface and _from_interface(value, interface, preferred)


def on_cpu(value: Any) -> Any:
    """NumPy's view of another library's array in the host's memory. Anything else stays as it is."""
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return value
    view = np.asarray(value) if hasattr(value, "__array__") else np.from_dlpack(value)
    if _is_immutable(value):
        view.flags.writeable = False
    return view


def _is_immutable(value: object) -> bool:
    """JAX does not say so through DLPack."""
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(value, jax.Array)


def _from_dlpack(source: Any, preferred: Device | None, insists: bool) -> Array:
    kind, index = source.__dlpack_device__()
    is_cuda = kind in (DLPACK_CUDA, DLPACK_MANAGED)
    if not is_cuda and kind not in (DLPACK_CPU, DLPACK_PINNED):
        raise BufferError(f"only the memory of the CPU and of CUDA is shared, not of kind {kind}")
    device = device_called(f"cuda:{index}" if is_cuda else "host", preferred)
    if insists and device is not preferred:
        raise InvalidError(f"its memory is that of {device.id}; `asarray` copies it to another")
    stream = {"stream": _streams.LEGACY} if is_cuda else {}
    try:
        capsule = source.__dlpack__(**stream, max_version=(1, 0))
    except TypeError:
        capsule = source.__dlpack__(**stream)
    tensor, owner = _ucl.import_tensor(capsule)
    (code, bits, lanes), shape, strides = tensor["element"], tensor["shape"], tensor["strides"]
    if code not in _KINDS or bits % 8:
        raise ArgumentError(f"kernels have no type like `{source.dtype}`; convert it first")
    dtype = np.dtype(f"{_KINDS[code]}{bits // 8}")
    require_row_major(shape, strides, 1)
    storage = Storage(device, "device", tensor["is_read_only"] or _is_immutable(source))
    return wrap(owner, tensor["address"], (*shape, *[lanes] * (lanes > 1)), dtype, storage)


def _from_interface(source: object, interface: dict[str, Any], preferred: Device | None) -> Array:
    (address, is_read_only), shape = interface["data"], tuple(interface["shape"])
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V":
        dtype = np.lib.format.descr_to_dtype(interface.get("descr") or dtype.str)
    if interface.get("mask") is not None or native(dtype) != dtype:
        raise ArgumentError("a CUDA array with a mask, or of the other byte order, is not shared")
    require_row_major(shape, interface.get("strides"), dtype.itemsize)
    device = device_called(f"cuda:{_gpu_of(address)}", preferred)
    storage = Storage(device, "device", is_read_only)
    if interface.get("stream") is not None:
        storage.streams = {_streams.wrap(device, interface["stream"], source)}
    return wrap(source, address, shape, dtype, storage)


def _gpu_of(address: int) -> int:
    """The interface does not tell which device has the memory."""
    import ctypes

    driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    index, device_ordinal = ctypes.c_int(), 9
    asked = (ctypes.byref(index), device_ordinal, ctypes.c_uint64(address))
    if address and driver.cuPointerGetAttribute(*asked) != 0:
        raise ArgumentError(f"CUDA knows no memory at {address:#x}")
    return index.value


def require_row_major(shape: Sequence[int], strides: Sequence[int] | None, size: int) -> None:
    if strides is None or 0 in shape:
        return
    axes = zip(shape, strides, row_major(shape, size), strict=True)
    if any(length > 1 and stride != dense for length, stride, dense in axes):
        raise ArgumentError(
            "the array is strided, transposed or reversed, but kernels take elements in row-major "
            "order with no gaps; pass a copy from `ascontiguousarray` or `.contiguous()`"
        )


def wrap(
    owner: object, address: int, shape: tuple[int, ...], dtype: DType, storage: Storage
) -> Array:
    """An array over memory that `owner` keeps."""
    device, size = storage.device, math.prod(shape)
    if not size:
        return empty(shape, dtype, device=device)
    buffer = _ucl.Buffer._foreign(device._native, address, type_of(dtype), size, owner)
    return Array(buffer, shape, dtype, storage)
