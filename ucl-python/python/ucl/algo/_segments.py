"""The algorithms that go by bins, segments, keys or indices."""

from __future__ import annotations

import builtins
import math
from typing import Any, Literal

import numpy as np

from .. import _ucl
from .._arguments import Call
from .._array import Array
from .._device import Queue
from .._errors import ArgumentError, InvalidError
from .._types import DType
from ._built_in import _terms, max, min
from ._calls import _INDEX, OperatorName, _begin, _compact, _On, _output


def _measuring(call: Call, what: str) -> Queue:
    """The queue on which to find a default, which a graph cannot wait for."""
    if not isinstance(call.on, Queue):
        raise InvalidError(f"{call.subject}: in a graph, it needs {what}")
    return call.on


def _histogram(
    call: Call,
    x: Array,
    bins: int,
    rule: tuple[tuple[float, float] | None, Array | None],
    weights: Any,
    out: Any,
) -> Any:
    terms = None if weights is None else call.array(weights, False)
    dtype: np.dtype[Any] = np.dtype(np.int64)
    if terms is not None and (terms.dtype.kind == "f" or terms.dtype == np.uint64):
        dtype = terms.dtype
    sums = _output(call, out, (bins,), dtype)
    if sums.size != bins:
        raise ArgumentError(
            f"{call.subject}: `out` has {sums.size} elements, but there are {bins} bins"
        )
    call.run(lambda: _ucl.histogram(call.on, x, *rule, terms, sums))
    return sums if out is None else out


def histogram(
    x: Any,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    *,
    weights: Any = None,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """The first result of `numpy.histogram`: each bin's count, or the sum of its `weights`.

    `bins` is a number of even bins, or their edges. Without a `range`, it waits for the extremes.
    """
    call = _begin("histogram", queue, (x, bins, weights, out))
    values = call.array(x, False)
    if not isinstance(bins, int | np.integer):
        wanted = np.dtype(np.float64) if call.on.device.info.fp64 else values.dtype
        edges = call.array(bins, False, wanted)
        return _histogram(
            call, values, builtins.max(edges.size - 1, 0), (None, edges), weights, out
        )
    if range is None:
        on = _measuring(call, "a `range`")
        range = (min(values, queue=on), max(values, queue=on)) if values.size else (0, 1)
    low, high = (float(end) for end in range)
    ends = (low - 0.5, high + 0.5) if low == high else (low, high)
    return _histogram(call, values, int(bins), (ends, None), weights, out)


def bincount(
    keys: Any, length: int | None = None, *, weights: Any = None, out: Any = None, queue: _On = None
) -> Any:
    """How often each integer below `length` occurs, or the sum of its `weights`. Another is an error.

    With neither `length` nor `out`, it waits for the greatest key.
    """
    call = _begin("bincount", queue, (keys, weights, out))
    values = call.array(keys, False)
    if length is None and out is not None:
        length = call.array(out, True).size
    elif length is None:
        on = _measuring(call, "`out`")
        length = builtins.max(int(max(values, queue=on)) + 1, 0) if values.size else 0
    return _histogram(call, values, length, (None, None), weights, out)


def _operands(call: Call, op: str, x: Any, is_written: bool = False) -> tuple[Array, DType]:
    """What an operator combines, and the type of its results."""
    values = _terms(call, x, is_written) if "sum" in op else call.array(x, is_written)
    return values, _INDEX if op in ("argmin", "argmax") else values.dtype


def reduce_segments(
    x: Any, offsets: Any, op: OperatorName = "sum", *, out: Any = None, queue: _On = None
) -> Any:
    """The reduction of each `x[offsets[s]:offsets[s + 1]]`. The offsets rise from 0 to `x.size`."""
    call = _begin("reduce by segment", queue, (x, offsets, out))
    (values, dtype), starts = _operands(call, op, x), call.array(offsets, False)
    results = _output(call, out, (builtins.max(starts.size - 1, 0),), dtype)
    call.run(lambda: _ucl.reduce_segments(call.on, op, values, starts, results))
    return results if out is None else out


def scan_segments(
    x: Any,
    offsets: Any,
    op: OperatorName = "sum",
    *,
    exclusive: bool = False,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """A scan that starts anew at each offset. `out` may be `x`."""
    call = _begin("scan by segment", queue, (x, offsets, out))
    (values, dtype), starts = _operands(call, op, x, out is x), call.array(offsets, False)
    results = values if out is x else _output(call, out, values.shape, dtype)
    call.run(lambda: _ucl.scan_segments(call.on, op, exclusive, values, starts, results))
    return results if out is None else out


def unique(keys: Any, *, out: Any = None, count: Any = None, queue: _On = None) -> Array | None:
    """The first of each run of equal keys; sort them to get each once. The rest is as for `compact`."""
    call = _begin("unique", queue, (keys, out))
    values = call.array(keys, False)
    output = _output(call, out, (values.size,), values.dtype)
    return _compact(call, output, count, lambda n: _ucl.unique(call.on, values, output, n))


def reduce_by_key(
    keys: Any,
    x: Any,
    op: OperatorName = "sum",
    *,
    out: tuple[Any, Any] = (None, None),
    count: Any = None,
    queue: _On = None,
) -> tuple[Array, Array] | None:
    """What `unique` gives, and the reduction of each run's elements of `x`."""
    call = _begin("reduce by key", queue, (keys, x, *out))
    runs, (values, dtype) = call.array(keys, False), _operands(call, op, x)
    firsts = _output(call, out[0], (runs.size,), runs.dtype)
    results = _output(call, out[1], (firsts.size,), dtype)
    kept = _compact(
        call,
        firsts,
        count,
        lambda n: _ucl.reduce_by_key(call.on, op, runs, values, firsts, results, n),
    )
    return None if kept is None else (kept, results.reshape(-1)[: kept.size])


def searchsorted(
    sorted: Any,
    x: Any,
    side: Literal["left", "right"] = "left",
    *,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """How many of `sorted` are less than each of `x`, or for the `side` "right", less or equal."""
    if side not in ("left", "right"):
        raise InvalidError(f"searchsorted: the side is 'left' or 'right', not {side!r}")
    call = _begin("searchsorted", queue, (sorted, x, out))
    table = call.array(sorted, False)
    values = call.array(x, False, table.dtype)
    places = _output(call, out, values.shape, np.dtype(np.int64))
    search = _ucl.lower_bound if side == "left" else _ucl.upper_bound
    call.run(lambda: search(call.on, table, values, places))
    return places if out is None else out


def _indices(call: Call, indices: Any) -> Array:
    given = np.asarray(indices) if isinstance(indices, list | tuple) else None
    places = call.array(indices, False, np.dtype(np.int64))
    if (places if given is None else given).dtype == np.bool_:
        raise ArgumentError(
            f"{call.subject}: truth values are no indices; for a mask, use `compact`"
        )
    return places


def _as_rows(call: Call, table: Array, picked: Array, indices: Array) -> tuple[Array, Array]:
    """`table` and what `indices` pick along its first axis, with each row as one element."""
    if picked.dtype != table.dtype or picked.shape != indices.shape + table.shape[1:]:
        raise ArgumentError(
            f"{call.subject}: indices of shape {indices.shape} pick rows of {table!r}, "
            f"which do not make {picked!r}"
        )
    row = np.dtype((np.void, math.prod(table.shape[1:]) * table.dtype.itemsize))
    return table.reshape(-1).view(row), picked.reshape(-1).view(row)


def gather(x: Any, indices: Any, *, out: Any = None, queue: _On = None) -> Any:
    """`x[indices]`, along the first axis. An index that is negative or too great is an error."""
    call = _begin("gather", queue, (x, indices, out))
    table, places = call.array(x, False), _indices(call, indices)
    picked = _output(call, out, places.shape + table.shape[1:], table.dtype)
    source, target = _as_rows(call, table, picked, places)
    call.run(lambda: _ucl.gather(call.on, source, places, target))
    return picked if out is None else out


def scatter(x: Any, indices: Any, out: Any, *, queue: _On = None) -> None:
    """`out[indices] = x`, as in `gather`. An index that occurs twice is an error too."""
    call = _begin("scatter", queue, (x, indices, out))
    table, places = call.array(out, True), _indices(call, indices)
    target, source = _as_rows(call, table, call.array(x, False, table.dtype), places)
    call.run(lambda: _ucl.scatter(call.on, source, places, target))
