"""Sorting."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _ucl
from .._arguments import Call
from .._array import Array
from .._errors import ArgumentError
from ._calls import _begin, _On, _output


def _order(descending: bool, bits: range | None) -> tuple[bool, tuple[int, int] | None]:
    if bits is None:
        return bool(descending), None
    if not (isinstance(bits, range) and bits.step == 1 and 0 <= bits.start <= bits.stop <= 64):
        raise ArgumentError(f"sort: `bits` is a range such as `range(0, 12)`, not `{bits}`")
    return bool(descending), (bits.start, bits.stop)


def _ends(call: Call, x: Any, out: Any) -> tuple[Array, Array]:
    """An input of a sort, and its output."""
    values = call.array(x, out is x)
    return values, values if out is x else _output(call, out, (values.size,), values.dtype)


def sort(
    x: Any,
    *,
    descending: bool = False,
    bits: range | None = None,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """The elements in order, as one run. `out` may be `x`.

    The sort is stable, and compares only `bits`. NaN is greatest, and -0 equals 0.
    """
    call, order = _begin("sort", queue, (x, out)), _order(descending, bits)
    keys, result = _ends(call, x, out)
    call.run(lambda: _ucl.sort(call.on, order, keys, result))
    return result if out is None else out


def sort_pairs(
    keys: Any,
    values: Any,
    *,
    descending: bool = False,
    bits: range | None = None,
    out: tuple[Any, Any] = (None, None),
    queue: _On = None,
) -> tuple[Any, Any]:
    """The keys as from `sort`, and the values in their keys' order. `out` may be `(keys, values)`."""
    call, order = _begin("sort", queue, (keys, values, *out)), _order(descending, bits)
    (x, result), (y, moved) = _ends(call, keys, out[0]), _ends(call, values, out[1])
    call.run(lambda: _ucl.sort_pairs(call.on, order, x, y, result, moved))
    return result if out[0] is None else out[0], moved if out[1] is None else out[1]


def argsort(
    x: Any,
    *,
    descending: bool = False,
    bits: range | None = None,
    out: Any = None,
    queue: _On = None,
) -> Any:
    """The indices that `sort` the elements, as `int64`. `out` may have any integers that hold them."""
    call, order = _begin("argsort", queue, (x, out)), _order(descending, bits)
    keys = call.array(x, False)
    indices = _output(call, out, (keys.size,), np.dtype(np.int64))
    call.run(lambda: _ucl.argsort(call.on, order, keys, indices))
    return indices if out is None else out
