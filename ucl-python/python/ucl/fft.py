"""Fourier transforms with the names, arguments and results of `numpy.fft`, over up to three axes.

>>> import ucl
>>> ucl.fft.rfft([1.0, 2.0, 3.0, 4.0]).numpy().real.round(9).tolist()
[10.0, -2.0, -2.0]

None waits or changes its input, unless that is `out`. Single precision stays single. Each also takes
`queue=`, which may be a graph, and `method=`: 'best', 'library' or 'portable'. `norm` may also be
'unscaled'. Other axes than the last, other lengths than the array's, and other types cost a copy.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from . import _ucl
from ._arguments import Call
from ._array import Array, empty, row_major
from ._device import Queue
from ._errors import ArgumentError, InvalidError
from ._types import DType, type_of
from .algo import Map
from .algo._calls import _begin, _On, _output

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "fft", "fft2", "fftn", "ifft", "ifft2", "ifftn", "irfft", "irfft2", "irfftn", "plan", "rfft",
    "rfft2", "rfftn",
]  # fmt: skip

Norm: TypeAlias = Literal["backward", "ortho", "forward", "unscaled"] | None
Method: TypeAlias = Literal["best", "library", "portable"]
_Numbers: TypeAlias = Sequence[int] | None


def plan(
    s: int | Sequence[int],
    dtype: DTypeLike = complex,
    batch: int = 1,
    norm: Norm = None,
    *,
    method: Method = "best",
    queue: _On = None,
) -> str:
    """Makes the plans for `batch` signals of shape `s` now, and tells what computes them: 'cuFFT',
    'rustfft', or 'portable kernel' with the reason. A real `dtype` is for `rfft` and its like."""
    lengths = [s] if isinstance(s, int | np.integer) else s
    how = ([max(it, 0) for it in lengths], norm or "backward", method)
    return _ucl.fft_plan(_begin("fft", queue, ()).on, how, type_of(np.dtype(dtype)), batch)


@functools.cache
def _gathering(axes: int, x: str, y: str) -> Map:
    """Each axis of the result has its length, and the length and stride that it has in `x`. The types
    are those of complex numbers, or empty."""
    each = range(axes)
    steps = (f"at += rest % n{k} * s{k}; has &= rest % n{k} < m{k}; rest /= n{k};" for k in each)
    return Map(
        "".join(f"n{k}, m{k}, s{k}, " for k in each) + f"{x} x[], {y} y",
        f"ulong rest = i, at = 0; int has = 1; {' '.join(steps)} y = 0; "
        f"if (has) {'y.x' if y and not x else 'y'} = x[at];",
    )


def _gather(call: Call, x: Array, order: Sequence[int], result: Array) -> Array:
    """Puts the axes of `x` in that order, cuts them short or pads them, and converts the numbers."""
    if x._strides:
        packed = _scratch(call, x.shape, x.dtype)
        packed.set(x, queue=call.on)
        x = packed
    strides = row_major(x.shape, 1)
    axes = [(length, x.shape[axis], strides[axis]) for length, axis in zip(result.shape, order)]
    numbers = [np.uint64(it) for axis in reversed(axes) for it in axis]
    types = [{"F": "float2", "D": "double2"}.get(it.dtype.char, "") for it in (x, result)]
    _gathering(x.ndim, *types)(*numbers, x, result, queue=call.on)
    return result


def _scratch(call: Call, shape: Sequence[int], dtype: DType) -> Array:
    return empty(
        shape, dtype, queue=call.on if isinstance(call.on, Queue) else call.on.device._queue
    )


def _lengths(name: str, shape: Sequence[int], s: _Numbers, axes: _Numbers) -> dict[int, int]:
    """The signal's length along each axis. The one that a real transform halves is last."""
    axes = range(-len(shape if s is None else s), 0) if axes is None else axes
    if len(axes) == 0 or not all(-len(shape) <= operator.index(it) < len(shape) for it in axes):
        raise InvalidError(f"{name}: an array of shape {shape} has not the axes {list(axes)}")
    own = {axis % len(shape): shape[axis] for axis in axes}
    if len(own) != len(axes) or (s is not None and len(s) != len(axes)):
        raise InvalidError(f"{name}: it takes different axes, and one length for each")
    *others, last = own
    if s is None and name.startswith("ir"):
        own[last] = 2 * (own[last] - 1)
    own |= {axis: operator.index(it) for axis, it in zip(own, [] if s is None else s) if it != -1}
    if min(own.values()) < 1:
        raise InvalidError(f"{name}: the lengths {list(own.values())} are not all positive")
    return {axis: own[axis] for axis in ([*sorted(others), last] if "r" in name else sorted(own))}


def _transform(
    name: str, a: Any, s: _Numbers, axes: _Numbers, norm: Norm, out: Any, method: Method, queue: _On
) -> Any:
    call = _begin(name, queue, (a, out))
    x, is_real, is_inverse = call.array(a, out is a), "r" in name, name[0] == "i"
    if x.dtype.kind not in ("biuf" if is_real and not is_inverse else "biufc"):
        raise ArgumentError(f"{name}: it cannot take an array of `{x.dtype}`")
    lengths = _lengths(name, x.shape, s, axes)
    order = [axis for axis in range(x.ndim) if axis not in lengths] + list(lengths)
    shape = tuple(lengths.get(axis, x.shape[axis]) for axis in order)
    reals, pairs = (np.dtype(it) for it in ("fF" if x.dtype.char in "efF" else "dD"))
    signal = (shape, reals if is_real else pairs)
    spectrum = ((*shape[:-1], shape[-1] // 2 + 1) if is_real else shape, pairs)
    taken, given = (spectrum, signal) if is_inverse else (signal, spectrum)

    back = [order.index(axis) for axis in range(x.ndim)]
    wanted = (tuple(given[0][axis] for axis in back), given[1])
    result = x if out is a else _output(call, out, *wanted)
    if (result.shape, result.dtype) != wanted:
        raise InvalidError(f"{name}: `out` has to have the shape {wanted[0]}, and `{wanted[1]}`")
    is_moved, how = order != sorted(order), (list(lengths.values()), norm or "backward", method)

    def submit() -> None:
        is_fit = not is_moved and (x.shape, x.dtype) == taken
        source = x if is_fit else _gather(call, x, order, _scratch(call, *taken))
        target = _scratch(call, *given) if is_moved else result
        _ucl.fft(call.on, how, is_inverse, source, target)
        if is_moved:
            _gather(call, target, back, result)

    call.run(submit)
    return result if out is None else out


def _named(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.fft.{name}`, on a device. See `help(ucl.fft)`."
    return function


def _over_one_axis(name: str) -> Callable[..., Any]:
    def transform(
        a: Any,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        out: Any = None,
        *,
        method: Method = "best",
        queue: _On = None,
    ) -> Any:
        return _transform(name, a, None if n is None else [n], [axis], norm, out, method, queue)

    return _named(transform, name)


def _over_axes(name: str, usual: _Numbers) -> Callable[..., Any]:
    def transform(
        a: Any,
        s: _Numbers = None,
        axes: _Numbers = usual,
        norm: Norm = None,
        out: Any = None,
        *,
        method: Method = "best",
        queue: _On = None,
    ) -> Any:
        return _transform(name, a, s, axes, norm, out, method, queue)

    return _named(transform, name)


_KINDS = ["fft", "ifft", "rfft", "irfft"]
fft, ifft, rfft, irfft = (_over_one_axis(it) for it in _KINDS)
fft2, ifft2, rfft2, irfft2 = (_over_axes(f"{it}2", (-2, -1)) for it in _KINDS)
fftn, ifftn, rfftn, irfftn = (_over_axes(f"{it}n", None) for it in _KINDS)
