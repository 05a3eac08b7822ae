"""Devices, and their queues, events, timers and traces."""

from __future__ import annotations

import atexit
import functools
import os
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, Self, TypeVar

from . import _ucl
from ._errors import Error, InvalidError, UnsupportedError

if TYPE_CHECKING:
    from ._graph import Graph

T = TypeVar("T")

_open: weakref.WeakSet[Device] = weakref.WeakSet()
# Those with the environment's settings, by each name that opened them. They stay open.
_named: dict[str, Device] = {}
_default: Device | None = None


def _parse(text: str) -> Any:
    import json

    return json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))


class Device:
    """A GPU or the CPU, by its id ('cuda:0'), the best of a backend ('opencl'), the 'best' of all,
    or the 'default', which is the one that UCL_DEVICE names or else the best.

    All names of one device give the same object. With any option, it is opened anew, and shares
    no arrays with the others. `check` is the checking mode, or with 'bounds' makes each program
    `checked`. `threads` limits the CPU's that work for it, and `trace` records its work.
    """

    _native: _ucl.Device
    _queue: Queue
    _is_checking: bool
    id: str
    """The name that opens it, such as 'cuda:0'."""
    backend: str
    """'cuda', 'opencl' or 'host'."""

    def __new__(  # noqa: PYI034
        cls,
        name: str = "default",
        *,
        check: bool | Literal["bounds"] | None = None,
        threads: int | None = None,
        trace: Trace | None = None,
    ) -> Device:
        if (check, threads, trace) != (None, None, None):
            if check not in (None, False, True, "bounds"):
                raise InvalidError(f"check is True, False or 'bounds', not {check!r}")
            mode, bounds = (None, None) if check is None else (check == 1, check == "bounds")
            record = None if trace is None else trace._native
            return cls._over(_ucl.Device(name, mode, bounds, threads, record))
        if name not in _named:
            native = _ucl.Device.shared(name)
            _named[name] = _named.get(native.id) or _named.setdefault(native.id, cls._over(native))
        return _named[name]

    @classmethod
    def _over(cls, native: _ucl.Device) -> Self:
        self = object.__new__(cls)
        self._native, self._is_checking = native, native.is_checking
        self.id, self.backend = native.id, native.id.partition(":")[0]
        self._queue = Queue(self)
        _open.add(self)
        return self

    @classmethod
    def for_rank(cls, comm: Any, name: str = "default") -> Device:
        """This rank's device. All ranks of the mpi4py communicator call it, and those of a node
        take the devices that are like `name` in turn."""
        mpi, mine = sys.modules["mpi4py.MPI"], _ucl.node_rank()
        node = comm.Split_type(mpi.COMM_TYPE_SHARED)
        ranks = node.allgather(mpi.COMM_WORLD.rank if mine is None else mine)[: node.rank + 1]
        node.Free()
        return cls(_ucl.device_for_rank(name, ranks))

    @functools.cached_property
    def info(self) -> Any:
        """Its name, limits and abilities, as attributes. Sizes are in bytes."""
        return _parse(self._native.info())

    @property
    def default_queue(self) -> Queue:
        """Where its work goes unless a call names another queue."""
        return self._queue

    def queue(self, *, timed: bool = False) -> Queue:
        """A new queue. The events of a `timed` one measure time, which slows OpenCL's launches."""
        return Queue(self, timed=timed)

    def finish(self) -> None:
        """Waits for the work so far on all its queues, and raises the error of any that failed."""
        self._native.finish()

    def memory(self) -> dict[str, int]:
        """The bytes that are 'free', and those that its pool has 'in_use', 'cached' and at 'peak'."""
        usage = zip(("in_use", "cached", "peak"), self._native.pool_usage(), strict=True)
        return {"free": self._native.free_memory(), **dict(usage)}

    def copies_directly_from(self, other: Device) -> bool:
        """Whether a copy brings the memory of `other` here without going through the host."""
        return self._native.copies_directly_from(other._native)

    def trim(self) -> None:
        """Gives the memory that its pool has cached back to the driver, for other libraries."""
        self._native.trim()

    def __repr__(self) -> str:
        return f"<ucl.Device {self.id} ({self.info.name}){', checking' * self._is_checking}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self.id,)

    def __deepcopy__(self, _: object) -> Self:
        return self


def default_device() -> Device:
    """The device of arrays and programs that name none."""
    return _default or Device()


def device_called(name: str, preferred: Device | None) -> Device:
    """The device of that name, with the options of `preferred` or of the default if it is that."""
    device, preferred = Device(name), preferred or _default
    return preferred if preferred and preferred.id == device.id else device


def set_default_device(device: Device | str) -> None:
    """Sets the device of later arrays and programs that name none, for all threads."""
    global _default
    _default = device_of(device)


def device_of(device: Device | str | None) -> Device:
    if device is None:
        return default_device()
    return device if isinstance(device, Device) else Device(device)


def devices() -> list[Any]:
    """The `info` of each device, without opening any. `backends` tells why one is missing."""
    return [info for _, found, _ in _ucl.backends() for info in _parse(found)]


def backends() -> dict[str, str | None]:
    """For each backend, the reason that it is unavailable, or None."""
    return {name: reason for name, _, reason in _ucl.backends()}


@atexit.register
def _finish_at_exit() -> None:
    """Drivers crash if they are torn down under their work, and kernels' output would be lost."""
    still_open = list(_open)
    for device in still_open:
        device._native.leak()
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt):
        return
    for device in still_open:
        try:
            device.finish()
        except UnsupportedError:
            return  # The work is that of the parent, which forked this process.
        except Error as error:
            print(f"ucl: work that nothing waited for failed: {error}", file=sys.stderr)


class Shared(Protocol):
    """Memory on which another library may work."""

    @property
    def _is_shared(self) -> bool: ...
    def _meet_others(self, on: Queue, current: set[Queue]) -> set[Queue]: ...
    def _yield_to_others(self, on: Queue) -> None: ...


def in_order(on: Queue, memory: Sequence[Shared], submit: Callable[[], T]) -> T:
    """Calls `submit`, and orders the work that it gives `on` with other libraries' on `memory`."""
    shared = [each for each in memory if each._is_shared]
    if not shared:
        return submit()
    current = on._meet(shared)
    result = submit()
    on._leave(shared, current)
    return result


def _on_own_thread(work: Callable[[], T]) -> T:
    """Ctrl-C ends this wait, though not the work."""
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:  # noqa: BLE001
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while not results and not errors:
        # A signal that a driver's thread takes would not end a wait with no limit.
        thread.join(0.02)
    if errors:
        raise errors.pop()
    return results[0]


class Queue(_ucl.Queue):
    """Runs work on a device in order. Pass it as `queue=`.

    Work on different queues overlaps, except that it waits for earlier work that writes what it
    uses, or reads what it writes.
    """

    device: Device

    def __new__(
        cls,
        device: Device | str | None = None,
        *,
        timed: bool = False,
        _foreign: tuple[int, object] | None = None,
    ) -> Self:
        device = device_of(device)
        self = super().__new__(cls, device._native, timed, _foreign)
        self.device = device
        return self

    def finish(self) -> None:
        """Waits for the work so far, and raises the error of any that failed."""
        self._finish()

    def record(self) -> Event:
        """An event after the work so far."""
        return Event(self._record())

    def wait_for(self, event: Event) -> None:
        """Makes later work wait for an event of any device. The host does not wait."""
        self._wait_for(event._native)

    def replay(self, graph: Graph) -> None:
        """Submits all of a graph."""
        self._run(list(graph._memory.values()), lambda: self._replay(graph))

    def __cuda_stream__(self) -> tuple[int, int]:
        """Its `CUstream`, for `cupy.cuda.Stream.from_external` and their like."""
        if self.device.backend != "cuda":
            raise UnsupportedError(f"a queue of {self.device.id} is no CUDA stream")
        return 0, self._handle() or 0

    def _meet(self, shared: Sequence[Shared]) -> set[Queue]:
        """Follows other libraries' work on that memory, and gives the streams of their next."""
        current: set[Queue] = set()
        earlier: set[Queue] = set()
        for each in shared:
            earlier |= each._meet_others(self, current)
        for stream in earlier | current:
            self._follow(stream)
        return current

    def _leave(self, shared: Sequence[Shared], current: set[Queue]) -> None:
        for stream in current:
            stream._follow(self)
        for each in shared:
            each._yield_to_others(self)

    def _run(self, memory: Sequence[Shared], submit: Callable[[], T]) -> T:
        if self.device._is_checking:
            # That mode waits for each launch, deep inside the library.
            return in_order(self, memory, lambda: _on_own_thread(submit))
        return in_order(self, memory, submit)

    def __repr__(self) -> str:
        return f"<ucl.Queue on {self.device.id}>"


class Event:
    """A point in a queue, from `Queue.record`. It happens when the work before it is done."""

    def __init__(self, native: _ucl.Event) -> None:
        self._native = native

    def wait(self) -> None:
        """Waits until it has happened."""
        self._native.wait()

    def is_done(self) -> bool:
        """Whether it has happened, without waiting."""
        return self._native.is_done()

    def elapsed_since(self, earlier: Event) -> float:
        """Waits for both, and gives the device's seconds between them. Their queues are timed."""
        return self._native.elapsed_since(earlier._native)

    def __repr__(self) -> str:
        return "<ucl.Event>"


class Timer:
    """Adds up the device's time for the work that a queue gets inside each `with` block.

    Nothing waits until `seconds` is read. The queue is the default device's unless one is given.
    """

    def __init__(self, queue: Queue | None = None) -> None:
        self._queue = queue_for(None, queue)
        # So the queue that does the work need not be a timed one.
        self._clock = self._queue.device.queue(timed=True)
        self._native = _ucl.Timer(self._clock)

    def __enter__(self) -> Self:
        self._clock.wait_for(self._queue.record())
        self._native.start()
        self._queue.wait_for(self._clock.record())
        return self

    def __exit__(self, *_: object) -> None:
        self._clock.wait_for(self._queue.record())
        self._native.stop()

    @property
    def seconds(self) -> float:
        """Waits for the blocks that have ended, and gives their sum."""
        self._clock.finish()
        return self._native.total()

    def __repr__(self) -> str:
        return f"<ucl.Timer on {self._queue.device.id}>"


class ProfileEntry(NamedTuple):
    """The totals of one kernel, or of one kind of transfer."""

    category: str
    """'kernel', 'transfer', 'build' or 'other'."""
    name: str
    calls: int
    seconds: float
    bytes: int


class Trace:
    """What the devices that were opened with `trace=` this have done. It prints as a table.

    It has the work that something has waited for, so call `Device.finish` first.
    """

    def __init__(self) -> None:
        self._native = _ucl.Trace()

    def profile(self) -> list[ProfileEntry]:
        """The totals so far."""
        return [ProfileEntry(*entry) for entry in self._native.entries()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the timeline, which Perfetto shows."""
        self._native.save(path)

    def __repr__(self) -> str:
        return self._native.table()


def queue_for(device: Device | str | None, queue: Queue | None) -> Queue:
    """The queue of a call that may name a device, a queue or both."""
    if queue is None:
        return device_of(device)._queue
    if not isinstance(queue, Queue):
        raise TypeError(f"this takes a ucl.Queue, not {queue!r}")
    if device is not None and device_of(device) is not queue.device:
        raise InvalidError(f"{queue!r} is not of {device!r}")
    return queue
