"""The reductions, running sums and compaction that need no code."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _ucl
from .._arguments import Call
from .._array import Array, empty
from .._device import Queue
from .._errors import ArgumentError, InvalidError
from .._types import native, type_of
from ._calls import (
    OperatorName,
    _begin,
    _compact,
    _On,
    _output,
    _reduce,
    _reduce_axis,
    _require_one_shape,
)
from ._own_code import Map

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _terms(call: Call, x: Any, is_written: bool = False) -> Array:
    """The elements to add up. As in NumPy, truth values are counted in `int64`."""
    values = call.array(x, is_written)
    if values.dtype != np.bool_:
        return values
    if is_written:
        raise ArgumentError(f"{call.subject}: an array of `bool` cannot hold its sums")
    counts = empty(values.shape, np.int64, device=call.on.device)
    Map("x, count", "count = x != 0")(values, counts, queue=call.on)
    return counts


def _built_in(name: OperatorName, x: Any, out: Any, queue: _On, axis: int | None = None) -> Any:
    call = _begin(name, queue, (x, out))
    values = _terms(call, x) if name in ("sum", "wrapping_sum") else call.array(x, False)
    if values.dtype.kind == "c" and name in ("min", "max"):
        raise ArgumentError(f"{name}: complex numbers have no order")
    if axis is not None:
        return _reduce_axis(
            call,
            name,
            values.dtype,
            out,
            (values.shape, axis),
            lambda along, to: _ucl.reduce_axis(call.on, name, values, along, to),
        )
    return _reduce(call, name, values.dtype, out, lambda to: _ucl.reduce(call.on, name, values, to))


def sum(
    x: Any, axis: int | None = None, *, wrapping: bool = False, out: Any = None, queue: _On = None
) -> Any:
    """The sum of the elements, in their own type, or the number of true ones. With `wrapping`, integers wrap around."""
    return _built_in("wrapping_sum" if wrapping else "sum", x, out, queue, axis)


def reproducible_sum(x: Any, *, out: Any = None, queue: _On = None) -> Any:
    """The exact sum of floats, rounded once. No order or device changes its bits."""
    return _built_in("reproducible_sum", x, out, queue)


def _waiting(call: Call) -> Queue:
    if not isinstance(call.on, Queue):
        raise InvalidError(f"{call.subject}: it waits, so it needs a queue")
    return call.on


def sum_words(x: Any, *, queue: Queue | None = None) -> Any:
    """The exact sum of floats, as a NumPy array of `int64`. Add such sums with `+` or `MPI.SUM`."""
    call = _begin("sum_words", queue, (x,))
    on, values = _waiting(call), call.array(x, False)
    return np.array(call.run(lambda: _ucl.sum_words(on, values)), np.int64)


def round_sum_words(words: Any, dtype: DTypeLike = float, *, queue: Queue | None = None) -> Any:
    """The float that is nearest to a sum from `sum_words`."""
    on, words = _waiting(_begin("round_sum_words", queue, ())), np.asarray(words)
    if words.shape != (_ucl.SUM_WORD_COUNT,) or words.dtype != np.int64:
        raise ArgumentError(f"round_sum_words: it takes {_ucl.SUM_WORD_COUNT} integers of `int64`")
    real = native(np.dtype(dtype))
    return np.frombuffer(_ucl.round_sum_words(on, words.tolist(), type_of(real)), real)[0]


def min(x: Any, axis: int | None = None, *, out: Any = None, queue: _On = None) -> Any:
    """The least element, or NaN if there is one. For none it is the type's greatest value."""
    return _built_in("min", x, out, queue, axis)


def max(x: Any, axis: int | None = None, *, out: Any = None, queue: _On = None) -> Any:
    """The greatest element, or NaN if there is one. For none it is the type's least value."""
    return _built_in("max", x, out, queue, axis)


def argmin(x: Any, axis: int | None = None, *, out: Any = None, queue: _On = None) -> Any:
    """The index of the first NaN, or else of the first least element. `out` is a `uint64`."""
    return _built_in("argmin", x, out, queue, axis)


def argmax(x: Any, axis: int | None = None, *, out: Any = None, queue: _On = None) -> Any:
    """The index of the first NaN, or else of the first greatest element. `out` is a `uint64`."""
    return _built_in("argmax", x, out, queue, axis)


def norm(x: Any, axis: int | None = None, *, out: Any = None, queue: _On = None) -> Any:
    """The Euclidean norm. No square overflows or underflows on the way."""
    return _built_in("norm", x, out, queue, axis)


def dot(x: Any, y: Any, *, wrapping: bool = False, out: Any = None, queue: _On = None) -> Any:
    """The sum of the products of two arrays' elements. With `wrapping`, integers wrap around."""
    call = _begin("dot", queue, (x, y, out))
    left, right = _terms(call, x), _terms(call, y)
    _require_one_shape(call, (left.shape, right.shape))
    return _reduce(
        call, "dot", left.dtype, out, lambda to: _ucl.dot(call.on, wrapping, left, right, to)
    )


def _running_sum(x: Any, wrapping: bool, is_exclusive: bool, out: Any, queue: _On) -> Any:
    call = _begin("running sum", queue, (x, out))
    values = _terms(call, x, out is x)
    sums = values if out is x else _output(call, out, values.shape, values.dtype)
    _require_one_shape(call, (values.shape, sums.shape))
    call.run(lambda: _ucl.running_sum(call.on, wrapping, is_exclusive, values, sums))
    return sums if out is None else out


def inclusive_sum(x: Any, *, wrapping: bool = False, out: Any = None, queue: _On = None) -> Any:
    """An array whose element i is x[0] + ... + x[i]. `out` may be `x`."""
    return _running_sum(x, wrapping, False, out, queue)


def exclusive_sum(x: Any, *, wrapping: bool = False, out: Any = None, queue: _On = None) -> Any:
    """An array whose element i is the sum of those before x[i]. `out` may be `x`."""
    return _running_sum(x, wrapping, True, out, queue)


def compact(
    x: Any, flags: Any, *, out: Any = None, count: Any = None, queue: _On = None
) -> Array | None:
    """The elements whose flags are not zero, in order, as a view of the start of `out`.

    With a `uint64` array for their `count`, it gives nothing and does not wait.
    """
    call = _begin("compact", queue, (x, flags, out))
    values, chosen = call.array(x, False), call.array(flags, False)
    _require_one_shape(call, (values.shape, chosen.shape))
    output = _output(call, out, (values.size,), values.dtype)
    return _compact(call, output, count, lambda n: _ucl.compact(call.on, values, chosen, output, n))
