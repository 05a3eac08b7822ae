"""Adding floats to cells by their indices, with sums whose bits no order changes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import _ucl
from .._array import Array, Lengths, Storage, lengths_of
from .._device import Device, Queue, queue_for
from ._calls import _begin, _On, _output
from ._segments import _indices

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def scatter_add(x: Any, indices: Any, out: Any, *, queue: _On = None) -> None:
    """`np.add.at(out.flat, indices, x)` for floats, with the same bits on every backend.

    An index that is negative or too great is an error, and so is a term that is not finite. Each
    term is rounded to about 2**-52 of the largest of all, whatever its cell.
    """
    call = _begin("scatter_add", queue, (x, indices, out))
    sums, places = call.array(out, True), _indices(call, indices)
    terms = call.array(x, False, sums.dtype)
    call.run(lambda: _ucl.scatter_add(call.on, terms, places, sums))


class Accumulator(Array):
    """The argument for a kernel's `ucl_accumulator *` of `<ucl/scatter.h>`: `cells` of 0 in any shape,
    for terms whose magnitude is at most `limit`. Their sums may be far greater.

    As an array, it is the integers behind the cells. Only `take` gives their values.
    """

    __slots__ = ("_cells",)
    _cells: tuple[int, ...]

    def __new__(
        cls,
        cells: Lengths,
        limit: float,
        *,
        device: Device | str | None = None,
        queue: Queue | None = None,
    ) -> Self:
        on, shape, word = queue_for(device, queue), lengths_of(cells), np.dtype(np.int64)
        words = _ucl.accumulator(on, min(math.prod(shape), 2**63), limit)
        storage = Storage(on.device, "device")
        self = super().__new__(cls, words, (words._bytes // word.itemsize,), word, storage)
        self._cells = shape
        return self

    def take(self, dtype: DTypeLike = float, *, out: Any = None, queue: _On = None) -> Any:
        """The cells as floats, each rounded once. It clears them, and does not wait.

        A bad index or term since the last time is an error, and so is a sum that does not fit.
        """
        call = _begin("take", queue, (self,))
        words, sums = call.array(self, True), _output(call, out, self._cells, np.dtype(dtype))
        call.run(lambda: _ucl.take(call.on, words, sums))
        return sums if out is None else out
