"""What can be passed to a kernel, and the conversion of all that is not passed as it is."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import numpy as np

from . import _ucl
from ._array import Array, Storage, converted, empty, upload
from ._device import Device, Queue, queue_for
from ._errors import ArgumentError, InvalidError
from ._exchange import asarray, on_cpu, on_gpu, wrap
from ._types import DType, NDArray, Parameter, bytes_of, native, type_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ._graph import Graph

T = TypeVar("T")


class Local(_ucl.Argument):
    """The argument for a `__local` pointer: room for `n` elements in each block.

    One after the last parameter of a CUDA C++ kernel sizes `extern __shared__`, and needs a `dtype`.
    """

    _text: str

    def __new__(cls, n: int, dtype: DTypeLike | None = None) -> Self:
        given = None if dtype is None else np.dtype(dtype)
        count = n if given is None else n * math.prod(given.shape)
        self = super().__new__(
            cls, cls._local(count, None if given is None else type_of(given.base))
        )
        self._text = f"{n}" if given is None else f"{n}, '{given}'"
        return self

    def __repr__(self) -> str:
        return f"ucl.Local({self._text})"


class Sampler(_ucl.Argument):
    """The argument for a `sampler_t`. `outside` is what lies beyond the image: its 'edge', or a
    'border' of zeros. To 'repeat' or 'mirror' it needs `normalized` coordinates, from 0 to 1."""

    _text: str

    def __new__(
        cls,
        filter: Literal["nearest", "linear"] = "nearest",
        outside: Literal["edge", "border", "repeat", "mirror"] = "edge",
        *,
        normalized: bool = False,
    ) -> Self:
        self = super().__new__(cls, cls._sampler(filter, outside, normalized))
        self._text = f"{filter!r}, {outside!r}, {normalized=}"
        return self

    def __repr__(self) -> str:
        return f"ucl.Sampler({self._text})"


def _texels(array: Array, axes: int) -> _ucl.Buffer:
    """The elements of an array whose last axis, if it has one more than `axes`, is the channels."""
    if array.ndim not in (axes, axes + 1):
        raise InvalidError(f"{array!r} needs {axes} axes, and perhaps one more for its channels")
    return array._cast(_vector(array.dtype, array.shape[-1])) if array.ndim > axes else array


def _vector(scalar: DType, lanes: int) -> _ucl.Type:
    name = (type_of(scalar).lanes or ("", 1))[0]
    return _ucl.Type.named(f"{name}{lanes}".removesuffix("1")) or type_of(scalar).array(lanes)


class Texture(_ucl.Argument):
    """An array of shape (n,), (n, 2) or (n, 4) as an `image1d_buffer_t` or a
    `cudaTextureObject_t`. It shows later changes to the array."""

    _array: Array

    def __new__(cls, array: Array) -> Self:
        self = super().__new__(cls, _texels(array, 1)._texture())
        self._array = array
        return self

    def __repr__(self) -> str:
        return f"<ucl.Texture of {self._array!r}>"


class Image(_ucl.Argument):
    """A copy of an array of shape (height, width), or with 2 or 4 channels after those, as an
    `image2d_t`. Its numbers are `float32`, `int32` or `uint32`.

    With 1 or 3 `dimensions`, the shape starts with (width,) or (depth, height, width).
    """

    shape: tuple[int, ...]
    dtype: DType
    device: Device
    _axes: int

    def __new__(
        cls, values: Any, *, dimensions: int = 2, device: Device | str | None = None
    ) -> Self:
        on = queue_for(device, None)
        array = asarray(values, queue=on)
        array.wait()
        size = array.shape[:dimensions][::-1]
        self = super().__new__(cls, _texels(array, dimensions)._image(on, size))
        self.shape, self.dtype, self.device = array.shape, array.dtype, on.device
        self._axes = dimensions
        return self

    def array(self, *, queue: Queue | None = None) -> Array:
        """A copy of its texels, with what kernels have written."""
        on = queue_for(self.device, queue)
        copy = empty(self.shape, self.dtype, queue=on)
        _texels(copy, self._axes)._copy_image(on, self)
        return copy

    def numpy(self) -> NDArray:
        """The same on the host."""
        return self.array().numpy()

    def sampled(self, sampler: Sampler) -> _ucl.Argument:
        """It as a `cudaTextureObject_t` that reads through `sampler`."""
        return self._object(sampler)

    def surface(self) -> _ucl.Argument:
        """It as a `cudaSurfaceObject_t`."""
        return self._object(None)

    def __repr__(self) -> str:
        return f"<ucl.Image {self.shape}>"


class Call:
    """The arguments of one launch or algorithm, with the copies that NumPy's arrays need."""

    def __init__(self, on: Queue | Graph, subject: str) -> None:
        self.on, self.subject = on, subject
        self.memory: list[Array] = []
        # Each of NumPy's arrays, what stands for it, and whether it is written, if that is known.
        self._copies: list[tuple[NDArray, Array, bool | None]] = []

    def argument(self, index: int, value: Any, parameter: Parameter | None) -> _ucl.Argument:
        """Converts the argument at `index`, and says which it was if that fails."""
        try:
            return self._argument(value, parameter)
        except ArgumentError as error:
            where = f"argument {index + 1}"
            if parameter is not None:
                where += f" `{parameter.name}`" * bool(parameter.name)
                where += f" is `{parameter.type_name}`" * bool(parameter.type_name)
            raise ArgumentError(f"{self.subject}: {where}: {error}") from None

    def _argument(self, value: Any, parameter: Parameter | None) -> _ucl.Argument:
        if isinstance(value, Texture):
            if parameter and parameter.is_const is False and value._array._storage.is_read_only:
                raise ArgumentError(_READ_ONLY)
            self.memory.append(value._array)
        if value is None or isinstance(value, _ucl.Argument):
            return value or _ucl.Argument(None)
        parameter = parameter or Parameter(None, "", "", None, None)
        dtype, is_value = parameter.dtype, parameter.kind == "value"
        # An algorithm's code sees one element of a stream.
        is_pointer = parameter.kind in ("global", "constant", "stream")
        if dtype is not None and dtype == np.dtype(f"V{dtype.itemsize}"):
            dtype = None  # Only its size is known.
        is_lanes = is_value and dtype is not None and bool(dtype.shape)
        is_memory = is_pointer and isinstance(value, list | tuple | range | np.ndarray)
        if is_memory or (is_array(value) and not is_lanes):
            is_written = None if parameter.is_const is None else not parameter.is_const
            array = self.array(value, is_written, dtype if is_pointer else None)
            if array._strides and parameter.kind != "stream":
                raise ArgumentError("the view has gaps; pass the whole array, or a `copy()`")
            return self._as_vectors(array, parameter)._argument(is_written)
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]
        if is_value and dtype is not None and not isinstance(value, np.void):
            return _value_for(value, parameter, dtype)
        if parameter.kind and not is_value:
            raise ArgumentError(f"{value!r} was passed, but it takes {_TAKES[parameter.kind]}")
        if not isinstance(value, np.generic):
            raise ArgumentError("nothing tells its type; pass one of NumPy's, as `np.float32(2)`")
        own = native(value.dtype)
        return _ucl.Argument._value(np.asarray(value, own).tobytes(), type_of(own))

    def _as_vectors(self, array: Array, parameter: Parameter) -> _ucl.Buffer:
        """An array of numbers whose last axes are each one vector, as those."""
        dtype = parameter.dtype
        if dtype is None or parameter.lanes == 1 or array.ndim < 2 or array.dtype != dtype.base:
            return array
        if parameter.kind == "stream" and parameter.lanes == array.shape[-1] == 3:
            return array._cast(type_of(dtype.base).packed())
        if dtype.shape[0] not in (math.prod(array.shape[axis:]) for axis in range(1, array.ndim)):
            rows, room = array.shape[-1], dtype.shape[0]
            raise ArgumentError(f"its rows have {rows} numbers, but each vector takes up {room}")
        return array._cast(_vector(dtype.base, parameter.lanes)) if dtype.shape[0] != 3 else array

    def array(self, value: Any, is_written: bool | None, dtype: DType | None = None) -> Array:
        """`value` as an array of the device. A list is converted to `dtype`."""
        array = on_gpu(value, self.on.device)
        if array is None:
            array = self._copy(on_cpu(value), is_written, dtype)
        elif is_written and array._storage.is_read_only:
            raise ArgumentError(_READ_ONLY)
        self.memory.append(array)
        return array

    def _copy(self, value: Any, is_written: bool | None, dtype: DType | None) -> Array:
        if not isinstance(self.on, Queue):
            raise ArgumentError("a graph cannot keep an array of the host's; use `ucl.asarray`")
        if isinstance(value, list | tuple | range):
            if is_written:
                raise ArgumentError("it is written, and a list cannot be; pass an array")
            return upload(converted(value, dtype), self.on)
        if not isinstance(value, np.ndarray) and not is_array(value):
            raise ArgumentError(f"{value!r} is not an array")
        given = value if isinstance(value, np.ndarray) else np.asarray(memoryview(value))
        if is_written and not given.flags.writeable:
            raise ArgumentError(_READ_ONLY)
        if is_written and 0 in np.squeeze(given).strides and given.size:
            raise ArgumentError("it is written, but the array repeats its elements; pass a copy")
        for index, (other, array, was_written) in enumerate(self._copies):
            if other.__array_interface__ == given.__array_interface__:
                self._copies[index] = (other, array, was_written if is_written is False else True)
                return array
            if (is_written, was_written) != (False, False) and np.shares_memory(other, given):
                raise ArgumentError("it overlaps another argument, and one is written; pass a copy")
        values, device = converted(given, None), self.on.device
        address = values.__array_interface__["data"][0]
        # The checking mode needs its margins, and a vector its alignment.
        alignment = 16 if dtype is None or not dtype.shape else dtype.itemsize
        is_in_place = values is given and given.flags.writeable and address % alignment == 0
        if is_in_place and device.backend == "host" and not device._is_checking:
            array = wrap(given, address, given.shape, given.dtype, Storage(device, "device"))
        else:
            array = upload(values, self.on)
        self._copies.append((given, array, is_written))
        return array

    def run(self, submit: Callable[[], T]) -> T:
        """Calls `submit` in order with other libraries, and brings back what it wrote for NumPy."""
        result = self.on._run(self.memory, submit)
        for given, array, is_written in self._copies:
            if is_written is False or not isinstance(self.on, Queue):
                continue
            if array._is_shared:
                self.on.finish()
            elif given.flags.writeable:
                array.numpy(given, queue=self.on)
            elif array.numpy(queue=self.on).tobytes() != converted(given, None).tobytes():
                raise ArgumentError(f"{self.subject}: it wrote an array that is read-only")
        return result


_READ_ONLY = "it is written, but the array is read-only; pass a copy, or declare it `const`"
_TAKES = {
    "global": "an array or None",
    "constant": "an array or None",
    "stream": "an array",
    "local": "a `ucl.Local`",
    "texture": "a `ucl.Texture`",
    "image1d": "a `ucl.Image`",
    "image": "a `ucl.Image`",
    "image3d": "a `ucl.Image`",
    "sampler": "a `ucl.Sampler`",
}


def is_array(value: Any) -> bool:
    """Whether it is an array of any library, and not one of NumPy's single values."""
    if isinstance(value, np.ndarray | np.generic):
        return value.ndim > 0
    protocols = ("__dlpack__", "__cuda_array_interface__", "__buffer__", "buffer_info")
    return isinstance(value, bytes | bytearray | memoryview) or any(
        hasattr(value, name) for name in protocols
    )


def _value_for(value: Any, parameter: Parameter, dtype: DType) -> _ucl.Argument:
    if dtype.shape and parameter.lanes > 1:
        lanes = bytes_of(value, np.dtype((dtype.base, (parameter.lanes,))))
        return _ucl.Argument._value(lanes.ljust(dtype.itemsize, b"\0"), _unchecked(dtype))
    if dtype.kind == "u" and parameter.type_name.startswith(".") and np.any(np.less(value, 0)):
        # PTX does not tell an integer's sign.
        dtype = np.dtype(f"i{dtype.itemsize}")
    is_number = dtype.kind != "V"
    element = type_of(dtype) if is_number else _unchecked(dtype)
    return _ucl.Argument._value(bytes_of(value, dtype), element)


def _unchecked(dtype: DType) -> _ucl.Type:
    """The type of a value that was made for the kernel's own fields."""
    return _ucl.Type.unchecked(dtype.itemsize)
