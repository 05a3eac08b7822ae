"""Counter-based random numbers, Philox 4x32-10. Kernels draw theirs from `<ucl/random.h>`.

>>> import numpy as np, ucl
>>> generator = ucl.random.Generator(42)
>>> dice = generator.integers(1, 7, 100, np.uint8).numpy()
>>> int(dice.min()), int(dice.max())
(1, 6)
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _ucl
from ._array import Array, empty
from ._device import Device, Queue
from ._errors import ArgumentError
from ._exchange import asarray
from .algo._calls import _begin, _On

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = ["Generator"]

_Size: TypeAlias = int | tuple[int, ...] | None


class Generator:
    """Fills arrays from one of a seed's independent streams, from a `position` in 32-bit words on.

    Each method makes an array of a `size` and `dtype`, or fills `out`. None waits, and `queue=` may
    be a graph, whose every replay draws anew.
    """

    state: Array
    """The seed, the stream and the position, on the device: all that a restart needs."""

    def __init__(
        self, seed: int, stream: int = 0, position: int = 0, *, device: Device | str | None = None
    ) -> None:
        state = [operator.index(it) for it in (seed, stream, position)]
        if not all(0 <= it < 2**64 for it in state):
            raise ArgumentError("a seed, a stream and a position lie between 0 and 2**64 - 1")
        self.state = asarray(np.array(state, np.uint64), device=device)

    def integers(
        self,
        low: int,
        high: int,
        size: _Size = None,
        dtype: DTypeLike = np.int64,
        *,
        out: Any = None,
        queue: _On = None,
    ) -> Any:
        """Integers from `low` to `high` - 1."""
        ends = (operator.index(low), operator.index(high) - 1)
        return self._fill(_ucl.random_integers, ends, size, dtype, out, queue)

    def uniform(
        self,
        low: float = 0.0,
        high: float = 1.0,
        size: _Size = None,
        dtype: DTypeLike = np.float64,
        *,
        out: Any = None,
        queue: _On = None,
    ) -> Any:
        """Floats from `low` to just below `high`."""
        return self._fill(_ucl.random_uniform, (low, high), size, dtype, out, queue)

    def normal(
        self,
        mean: float = 0.0,
        deviation: float = 1.0,
        size: _Size = None,
        dtype: DTypeLike = np.float64,
        *,
        out: Any = None,
        queue: _On = None,
    ) -> Any:
        """Normal floats."""
        return self._fill(_ucl.random_normal, (mean, deviation), size, dtype, out, queue)

    def _fill(
        self, fill: Any, numbers: tuple[Any, Any], size: _Size, dtype: Any, out: Any, queue: _On
    ) -> Any:
        call = _begin("random", queue, (self.state,))
        if out is None and size is not None and isinstance(call.on, Queue):
            out = empty(size, dtype, queue=call.on)
        elif out is None or size is not None:
            raise ArgumentError("random: it needs either a `size` or `out`; in a graph, `out`")
        state, x = call.array(self.state, True), call.array(out, True)
        if x.dtype == np.bool_:
            raise ArgumentError("random: it cannot fill an array of `bool`; use `uint8`")
        call.run(lambda: fill(call.on, state, x, *numbers))
        return out
