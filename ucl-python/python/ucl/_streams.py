"""The CUDA streams on which other libraries work."""

import sys
import weakref

from ._device import Device, Queue

LEGACY = 1
"""`CU_STREAM_LEGACY`. It stands for 0 too, and for the per-thread streams (2), with all of which
CUDA orders it."""

_wrapped: weakref.WeakValueDictionary[tuple[Device, int], Queue] = weakref.WeakValueDictionary()


def wrap(device: Device, handle: int, owner: object) -> Queue:
    """A stream as a queue, which keeps `owner` and so the stream."""
    handle, owner = (handle, owner) if handle > 2 else (LEGACY, None)
    queue = _wrapped.get((device, handle))
    if queue is None:
        queue = _wrapped[device, handle] = Queue(device, _foreign=(handle, owner))
    return queue


def current(device: Device) -> set[Queue]:
    """The default stream, and those to which CuPy and PyTorch now send this thread's work."""
    index, streams = int(device.id.partition(":")[2]), {wrap(device, LEGACY, None)}
    if cupy := sys.modules.get("cupy"):
        stream = cupy.cuda.get_current_stream(index)
        streams.add(wrap(device, stream.ptr, stream))
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        stream = torch.cuda.current_stream(index)
        streams.add(wrap(device, stream.cuda_stream, stream))
    return streams
