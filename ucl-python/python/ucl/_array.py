"""Arrays in a device's memory."""

from __future__ import annotations

import contextlib
import math
import operator
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex, TypeAlias

import numpy as np

from . import _streams, _ucl
from ._device import Device, Queue, in_order, queue_for
from ._errors import ArgumentError, InvalidError
from ._types import DType, NDArray, bytes_of, native, type_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ._graph import Graph

Lengths: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Streams: TypeAlias = set[Queue]
Memory: TypeAlias = Literal["device", "pinned", "managed"]

DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_OPENCL, DLPACK_MANAGED = 1, 2, 3, 4, 13
DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


class Storage:
    """What all views of some memory have in common."""

    def __init__(self, device: Device, memory: Memory, is_read_only: bool = False) -> None:
        self.device, self.memory, self.is_read_only = device, memory, is_read_only
        self.is_on_gpu = device.backend == "cuda" and memory != "pinned"
        self.is_on_cpu = device.backend == "host" or memory == "pinned"
        # Those on which other libraries may have used it since ucl did.
        self.streams: Streams = set()


class Array(_ucl.Buffer):
    """Elements in a device's memory, in row-major order. `asarray`, `zeros` and `empty` make one.

    Work on it is ordered by itself, on any queues, and it may be dropped while work uses it.
    Indices and slices give views, which may be rows with gaps between them, such as the interior of a
    matrix. It has no arithmetic: use kernels and `ucl.algo`.
    """

    __slots__ = ("__weakref__", "_dtype", "_shape", "_storage", "_strides")
    _dtype: DType
    _shape: tuple[int, ...]
    _storage: Storage
    # In elements, if it has gaps.
    _strides: list[int] | None

    def __new__(
        cls, _buffer: _ucl.Buffer, _shape: tuple[int, ...], _dtype: DType, _storage: Storage, /
    ) -> Self:
        self = super().__new__(cls, _buffer, _shape[-1] if len(_shape) > 1 else 0)
        self._shape, self._dtype, self._storage = _shape, _dtype, _storage
        self._strides = None
        return self

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The type of its elements."""
        return self._dtype

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The size of its elements together."""
        return self._bytes

    @property
    def device(self) -> Device:
        """The device that it belongs to."""
        return self._storage.device

    @property
    def memory(self) -> Memory:
        """Where it lives: 'device', 'pinned' or 'managed'."""
        return self._storage.memory

    def numpy(self, out: NDArray | None = None, *, queue: Queue | None = None) -> NDArray:
        """Waits for the work so far, and gives a copy of it: a new one, or `out`."""
        on = queue or self.device._queue
        if out is None:
            out = np.empty(self._shape, self._dtype)
        elif out.shape != self._shape or native(out.dtype) != self._dtype:
            raise InvalidError(f"`out` has {out.shape} of {out.dtype}, and cannot take {self!r}")
        elif not out.flags.writeable:
            raise InvalidError("`out` is read-only")
        elif not out.flags.c_contiguous or out.dtype != self._dtype:
            out[...] = self.numpy(queue=queue)
            return out
        in_order(on, (self,), lambda: self._read(on, out))
        return out

    def set(self, values: Array | ArrayLike, *, queue: Queue | Graph | None = None) -> None:
        """Replaces its elements with those of an array of the same shape.

        NumPy's may change as soon as this returns. Its numbers are converted if they fit. One on a
        device has the same type, and may be of any device.
        """
        from ._exchange import on_gpu  # It builds on this module.

        on, array = self._writer(queue), on_gpu(values, self.device)
        source = converted(values, self._dtype) if array is None else array
        if source.shape != self._shape:
            raise InvalidError(f"cannot copy shape {source.shape} into {self._shape}")
        if isinstance(source, Array):
            on._run((source, self), lambda: source._copy_to(on, self))
        elif isinstance(on, Queue):
            in_order(on, (self,), lambda: self._write(on, source))
        else:
            raise InvalidError("a graph copies only ucl's arrays; use one in pinned memory")

    def fill(self, value: Any, *, queue: Queue | Graph | None = None) -> None:
        """Sets every element."""
        on, element = self._writer(queue), bytes_of(value, self._dtype)
        on._run((self,), lambda: self._fill(on, element))

    def copy(self, *, queue: Queue | None = None) -> Array:
        """A new array with the same elements."""
        on = queue or self.device._queue
        result = empty(self._shape, self._dtype, memory=self.memory, queue=on)
        result.set(self, queue=on)
        return result

    def reshape(self, *shape: Any) -> Array:
        """A view with another shape, in which one length may be -1."""
        self._require_no_gaps("reshaped")
        lengths = np.broadcast_to(False, self.size).reshape(*shape).shape
        return Array(self, lengths, self._dtype, self._storage)

    def view(self, dtype: DTypeLike) -> Array:
        """A view of its bytes as another type. Kernels take 'V8' for any type of 8 bytes."""
        self._require_no_gaps("viewed as another type")
        new, old = np.dtype(dtype), self._shape or (1,)
        element = type_of(native(new.base))
        last, rest = divmod(old[-1] * self._dtype.itemsize, new.itemsize)
        if rest or native(new.base) != new.base:
            raise InvalidError(f"the rows of {self!r} are not whole, native elements of {new}")
        shape = (*old[:-1], last) if self._shape or last != 1 else ()
        return Array(self._cast(element), shape + new.shape, new.base, self._storage)

    @contextlib.contextmanager
    def host(self) -> Iterator[NDArray]:
        """Waits for the work on it, and gives it to NumPy to read and write inside a `with` block.

        Pinned memory, and CUDA's managed memory, are used where they are. Any other is copied, and
        so is a view with gaps.
        """
        is_near = self.memory != "device" and (self._storage.is_on_cpu or self._storage.is_on_gpu)
        if self._strides or not is_near:
            values = self.numpy()
            yield values
            self.set(values)
            return
        self.wait()
        guard = self._hold(True)
        try:
            yield view_of(self, guard.address, self._shape, self._dtype)
        finally:
            guard.release()

    def wait(self) -> None:
        """Waits for the work so far that uses it."""
        if self._is_shared:
            for stream in self._streams():
                stream.record().wait()
        self._wait(True)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no axes has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.numpy()) if self.ndim < 2 else (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __int__(self) -> int:
        return int(self.numpy().item())

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __getitem__(self, index: Any) -> Any:
        """A view, or after a wait the one element that the index names."""
        part = self._part(index)
        return part if part.ndim or index is ... else part.numpy()[()]

    def __setitem__(self, index: Any, values: Any) -> None:
        part = self._part(index)
        values = values[()] if isinstance(values, np.ndarray) else values
        is_one = isinstance(values, tuple | dict) if self._dtype.names else np.isscalar(values)
        (part.fill if is_one else part.set)(values)

    def _part(self, index: Any) -> Array:
        indices = list(index) if isinstance(index, tuple) else [index]
        if indices and indices[-1] is ...:
            indices.pop()
        if len(indices) > self.ndim:
            raise IndexError(f"{len(indices)} indices are too many for {self!r}")
        first, shape, strides = 0, list[int](), list[int]()
        own = self._strides or row_major(self._shape, 1)
        for length, stride, item in zip(self._shape, own, indices, strict=False):
            if not isinstance(item, slice | int | np.integer) or isinstance(item, bool):
                raise IndexError(f"an index is a whole number or a slice, not {item!r}")
            if not isinstance(item, slice) and not -length <= item < length:
                raise IndexError(f"index {item} is not within an axis of {length}")
            taken = range(length)[item]
            first += stride * (taken.start if isinstance(taken, range) else taken)
            if isinstance(taken, range):
                shape.append(len(taken))
                strides.append(stride * (taken.step if len(taken) > 1 else 1))
        shape += self._shape[len(indices) :]
        strides += own[len(indices) :]
        if 0 in shape:
            return Array(self._rows(0, 0, 0, 0), tuple(shape), self._dtype, self._storage)
        (columns, _), *outer = _runs(shape, strides)
        if len(outer) > 1 or min(strides, default=0) < 0:
            raise IndexError(
                f"{index!r} would not give evenly spaced rows in their order, as a view needs; "
                "index `.numpy()` instead"
            )
        rows, pitch = outer[0] if outer else (1, columns)
        buffer = self._rows(first, rows, columns, pitch)
        part = Array(buffer, tuple(shape), self._dtype, self._storage)
        part._strides = strides if outer else None
        return part

    def _require_no_gaps(self, doing: str) -> None:
        if self._strides:
            raise InvalidError(f"a view with gaps cannot be {doing}; use its `copy()`")

    def _writer(self, queue: Queue | Graph | None) -> Queue | Graph:
        if self._storage.is_read_only:
            raise InvalidError(f"{self!r} is read-only, as the library that owns it says")
        return queue or self.device._queue

    def __repr__(self) -> str:
        where = "" if self.memory == "device" else f", {self.memory}"
        return f"<ucl.Array {self._shape} of {self._dtype} on {self.device.id}{where}>"

    def __str__(self) -> str:
        return str(self.numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        """It arrives on the default device of the process that loads it."""
        return upload, (self.numpy(), None, self.memory)

    def __eq__(self, other: object) -> bool:
        if other is self or not isinstance(other, Array | int | float | complex):
            return NotImplemented
        # Python would compare the objects, and say False.
        raise TypeError("a ucl.Array has no `==`; compare its `numpy()`")

    def __hash__(self) -> int:
        return id(self)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, _: object) -> Array:
        return self.copy()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        if copy is False:
            raise ValueError("NumPy gets a copy of it; for none, use `numpy.from_dlpack` or `host`")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def _streams(self) -> Streams:
        """Those on which other libraries may have used it since ucl did."""
        current: Streams = set()
        return self._meet_others(self.device._queue, current) | current

    def _meet_others(self, on: Queue, current: Streams) -> Streams:
        """The streams that other libraries had at ucl's last use. If it has any, `current` gets
        those that they have now, which are the same for all of a call's arrays."""
        storage = self._storage
        if on.device is not storage.device:
            # It is one side of a copy between devices.
            self.wait()
            return set()
        if not storage.is_on_gpu:
            return set()
        if not current:
            current |= _streams.current(storage.device)
        earlier, storage.streams = storage.streams, current
        return earlier

    def _yield_to_others(self, on: Queue) -> None:
        """With no stream, only a wait puts other libraries' later work after ucl's."""
        if not self._storage.is_on_gpu or on.device is not self._storage.device:
            self._wait(True)

    def _export(self) -> int:
        """Shares it from now on, and gives its address."""
        self._share()
        if self._storage.is_on_gpu:
            return next(iter({self._lend(stream) for stream in self._streams()}))
        self._wait(True)
        if self.memory != "device":
            return self._hold(False).address
        return self._lend(self.device.queue())

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._storage.is_on_cpu:
            return DLPACK_CPU, 0
        kind = DLPACK_CUDA if self._storage.is_on_gpu else DLPACK_OPENCL
        return kind, int(self.device.id.partition(":")[2])

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares it with another library, as that one's `from_dlpack` asks."""
        here, is_versioned = self.__dlpack_device__(), (max_version or (0, 0))[0] >= 1
        if self._dtype.kind not in DLPACK_CODES:
            raise BufferError(f"DLPack has no type like {self._dtype}; share a `view` of it")
        if dl_device is not None and tuple(dl_device) != here:
            if dl_device[0] != DLPACK_CPU or copy is False:
                raise BufferError(f"{self!r} cannot be shared with device {dl_device}")
            asked: dict[str, Any] = {"max_version": max_version} if is_versioned else {}
            return self.numpy().__dlpack__(**asked)
        if here[0] == DLPACK_OPENCL:
            raise BufferError("no other library has its OpenCL context; copy it with `numpy()`")
        shared = self.copy() if copy else self
        if shared._storage.is_read_only and not is_versioned:
            raise BufferError("it is read-only, which only DLPack 1.0 can say; share a copy")
        address = shared._export()
        if self._storage.is_on_gpu and stream is not None and stream > 2:
            # The stream is known to live only during this call.
            shared._lend(_streams.wrap(self.device, stream, None))
        tensor: _ucl.Tensor = {
            "address": address if self.size else 0,
            "device": here,
            "element": (DLPACK_CODES[self._dtype.kind], 8 * self._dtype.itemsize, 1),
            "shape": self._shape,
            "strides": self._strides or row_major(self._shape, 1),
            "is_read_only": shared._storage.is_read_only,
        }
        return _ucl.export_tensor(shared, tensor, is_versioned, bool(copy))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Shares an array in a CUDA device's memory with another library."""
        if not self._storage.is_on_gpu:
            raise AttributeError(f"{self!r} is not in the memory of a CUDA device")
        return {
            "version": 3,
            "shape": self._shape,
            "strides": self._strides and tuple(it * self._dtype.itemsize for it in self._strides),
            "typestr": self._dtype.str,
            "descr": self._dtype.descr,
            "data": (self._export() if self.size else 0, self._storage.is_read_only),
            "stream": _streams.LEGACY,
        }


def row_major(shape: Sequence[int], size: int) -> list[int]:
    """The strides of an array with no gaps, whose elements have that size."""
    return [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def _runs(shape: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The lengths and strides of as few axes as hold the same elements, from one with no gaps outwards."""
    runs = [(1, 1)]
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        count, step = runs[-1]
        if stride == count * step:
            runs[-1] = (count * length, step)
        elif length > 1:
            runs.append((length, stride))
    return runs


def view_of(owner: object, address: int, shape: tuple[int, ...], dtype: DType) -> NDArray:
    """NumPy's view of memory that `owner` keeps."""
    size = math.prod(shape) * dtype.itemsize
    interface = {"version": 3, "data": (address, False), "shape": (size,), "typestr": "|u1"}
    holder = SimpleNamespace(__array_interface__=interface, owner=owner)
    return np.asarray(holder).view(dtype).reshape(shape)


def converted(values: Any, dtype: DTypeLike | None) -> NDArray:
    """`values` in row-major order with no gaps, as a type that has to hold them but for rounding."""
    if type(values) is not np.ndarray and hasattr(values, "mask") and hasattr(values, "filled"):
        raise ArgumentError("a masked array would lose its mask; pass `.filled(value)`")
    wanted = None if dtype is None else native(np.dtype(dtype).base)
    is_records = wanted is not None and wanted.names and not isinstance(values, np.ndarray)
    given = np.asarray(values, wanted if is_records else None)
    wanted = native(given.dtype) if wanted is None else wanted
    if given.dtype == wanted or native(given.dtype) == wanted:
        return np.asarray(given, wanted, order="C")
    if wanted.names or given.dtype.names:
        # NumPy would pair fields by their positions.
        if set(wanted.names or ()) != set(given.dtype.names or ()):
            raise ArgumentError(f"the fields of {given.dtype} are not those of {wanted}")
        records = np.zeros(given.shape, wanted)
        for name in wanted.names or ():
            records[name] = converted(given[name], wanted[name])
        return records
    if given.dtype.kind not in ("biufc" if wanted.kind == "c" else "biuf" + wanted.kind):
        raise ArgumentError(f"`{wanted}` cannot hold values of type `{given.dtype}`")
    with np.errstate(all="ignore"):
        result = given.astype(wanted, order="C")
    if not np.can_cast(given.dtype, wanted):
        may_round = wanted.kind in "fc"
        lost = np.isfinite(result) != np.isfinite(given) if may_round else result != given
        if lost.any():
            raise ArgumentError(f"`{wanted}` cannot hold {given[lost].flat[0]}")
    return result


def lengths_of(shape: Lengths) -> tuple[int, ...]:
    each: Any = shape if np.iterable(shape) else (shape,)
    lengths = tuple(map(operator.index, each))
    if min(lengths, default=0) < 0:
        raise InvalidError(f"an array cannot have the shape {lengths}")
    return lengths


def _allocate(shape: Lengths, dtype: DTypeLike, on: Queue, memory: Memory, zero: bool) -> Array:
    given = np.dtype(dtype)
    lengths, element = lengths_of(shape) + given.shape, native(given.base)
    size = min(math.prod(lengths), 2**63)
    buffer = _ucl.Buffer._allocate(on, memory, type_of(element), size, zero)
    return Array(buffer, lengths, element, Storage(on.device, memory))


def zeros(
    shape: Lengths,
    dtype: DTypeLike = float,
    *,
    device: Device | str | None = None,
    memory: Memory = "device",
    queue: Queue | None = None,
) -> Array:
    """An array of zeros. Copies to and from 'pinned' memory return at once. Both kernels and the
    host reach 'managed' memory."""
    return _allocate(shape, dtype, queue_for(device, queue), memory, True)


def empty(
    shape: Lengths,
    dtype: DTypeLike = float,
    *,
    device: Device | str | None = None,
    memory: Memory = "device",
    queue: Queue | None = None,
) -> Array:
    """As `zeros`, but it holds whatever its memory held before."""
    return _allocate(shape, dtype, queue_for(device, queue), memory, False)


def upload(values: NDArray, on: Queue | None, memory: Memory = "device") -> Array:
    """A new array with the values that `converted` gave."""
    on = queue_for(None, on)
    array = _allocate(values.shape, values.dtype, on, memory, False)
    array._write(on, values)
    return array
