"""Work that is checked once and replayed many times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar

from . import _ucl
from ._arguments import Call
from ._array import Lengths
from ._device import Device, Shared, device_of
from ._errors import NotFoundError

if TYPE_CHECKING:
    from ._program import Kernel

T = TypeVar("T")


class Graph(_ucl.Graph):
    """Records the launches, copies, fills and algorithms that get it as their `queue=`.

    It keeps their arrays alive. A replay costs the host about what one launch does.
    """

    device: Device
    _memory: dict[object, Shared]

    def __new__(cls, device: Device | str | None = None) -> Self:
        device = device_of(device)
        self = super().__new__(cls, device._native)
        self.device, self._memory = device, {}
        return self

    def replay(self) -> None:
        """Submits all of it to the device's default queue. `Queue.replay` does so to any other."""
        self.device._queue.replay(self)

    def _run(self, memory: Sequence[Shared], submit: Callable[[], T]) -> T:
        result = submit()
        self._memory.update((id(each), each) for each in memory)
        return result

    def __repr__(self) -> str:
        return f"<ucl.Graph on {self.device.id}>"


class Node:
    """A launch in a graph, which the kernel's call gives. Changes reach later replays."""

    def __init__(self, graph: Graph, kernel: Kernel, native: _ucl.Node) -> None:
        self._graph, self._kernel, self._native = graph, kernel, native

    def set_arg(self, parameter: int | str, value: Any) -> None:
        """Replaces the argument of that name, or at that position from 0."""
        parameters, call = self._kernel.parameters, Call(self._graph, self._kernel._subject)
        names = [each.name for each in parameters]
        if isinstance(parameter, str) and parameter not in names:
            raise NotFoundError(f"{self._kernel!r} has no parameter `{parameter}`")
        index = names.index(parameter) if isinstance(parameter, str) else parameter
        argument = call.argument(index, value, self._kernel._parameter(index))
        self._graph._set_arg(self._native, index, argument)
        # By its place, so that the next array here takes over from it.
        self._graph._memory.update(((self._native, index), each) for each in call.memory)

    def set_shape(
        self,
        *,
        size: Lengths | None = None,
        cover: Lengths | None = None,
        grid: Lengths | None = None,
        block: Lengths | None = None,
        offset: Lengths | None = None,
    ) -> None:
        """Replaces its items, its block and its offset."""
        self._graph._set_shape(self._native, _ucl.Shape(size, cover, grid, block, offset))

    def __repr__(self) -> str:
        return f"<ucl.Node of {self._kernel!r}>"
