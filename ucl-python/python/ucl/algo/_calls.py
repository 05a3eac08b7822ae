"""What the calls of all algorithms share: their queue and their results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

import numpy as np

from .._arguments import Call
from .._array import Array, empty
from .._device import Queue, default_device
from .._errors import ArgumentError, InvalidError
from .._exchange import on_gpu
from .._graph import Graph
from .._types import DType

_On: TypeAlias = Queue | Graph | None
OperatorName: TypeAlias = Literal[
    "sum", "wrapping_sum", "min", "max", "argmin", "argmax", "norm", "reproducible_sum"
]
_INDEX = np.dtype(np.uint64)


def _begin(subject: str, queue: _On, values: Iterable[Any]) -> Call:
    """A call on `queue`, or else on the device of the first array that has one."""
    if queue is None:
        arrays = (array for array in (on_gpu(it, None) for it in values) if array is not None)
        first = next(arrays, None)
        queue = (default_device() if first is None else first.device)._queue
    return Call(queue, subject)


def _require_one_shape(call: Call, shapes: Iterable[tuple[int, ...]]) -> None:
    """Arrays are paired element by element, which a transposed one would spoil. A line suits any."""
    squeezed = (tuple(it for it in shape if it != 1) for shape in shapes)
    if len(differing := {shape for shape in squeezed if len(shape) > 1}) > 1:
        listed = " and ".join(map(str, sorted(differing)))
        raise ArgumentError(f"{call.subject}: its arrays have the shapes {listed}; reshape one")


def _output(call: Call, out: Any, shape: tuple[int, ...], dtype: DType) -> Array:
    """`out`, or else a new array."""
    if out is not None:
        return call.array(out, True)
    if not isinstance(call.on, Queue):
        raise InvalidError(f"{call.subject}: in a graph, it needs arrays for its results")
    return empty(shape, dtype, queue=call.on)


def _reduce(call: Call, name: str, dtype: DType, out: Any, submit: Callable[[Array], None]) -> Any:
    is_index = name in ("argmin", "argmax")
    result = _output(call, out, dtype.shape, _INDEX if is_index else dtype.base)
    call.run(lambda: submit(result))
    if out is not None:
        return out
    value = result.numpy(queue=call.on if isinstance(call.on, Queue) else None)[()]
    if is_index and value == np.iinfo(_INDEX).max:
        raise InvalidError(f"{name}: there are no elements")
    return int(value) if is_index else value


def _reduce_axis(
    call: Call,
    name: str,
    dtype: DType,
    out: Any,
    along: tuple[tuple[int, ...], int],
    submit: Callable[[tuple[tuple[int, ...], int], Array], None],
) -> Any:
    """`along` is the elements' shape, and one of its axes as NumPy counts them."""
    shape, axis, is_index = along[0], operator.index(along[1]), name in ("argmin", "argmax")
    if not -len(shape) <= axis < len(shape):
        raise ArgumentError(f"{call.subject}: the shape {shape} has no axis {axis}")
    if is_index and not shape[axis]:
        raise InvalidError(f"{name}: there are no elements")
    axis %= len(shape)
    others = shape[:axis] + shape[axis + 1 :] + dtype.shape
    results = _output(call, out, others, _INDEX if is_index else dtype.base)
    if [it for it in results.shape if it != 1] != [it for it in others if it != 1]:
        raise ArgumentError(f"{call.subject}: `out` has the shape {results.shape}, not {others}")
    call.run(lambda: submit((shape, axis), results))
    return results if out is None else out


def _compact(
    call: Call,
    output: Array,
    count: Any,
    submit: Callable[[Array], None],
    lanes: tuple[int, ...] = (),
) -> Array | None:
    counter = _output(call, count, (), _INDEX)
    call.run(lambda: submit(counter))
    if count is not None or not isinstance(call.on, Queue):
        return None
    kept = int(counter.numpy(queue=call.on))
    part: Array = output.reshape(-1, *lanes)[:kept]
    return part
