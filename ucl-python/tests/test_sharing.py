"""Memory that is shared with other libraries, and the order of everybody's work on it."""

import contextlib
import ctypes
import gc
import weakref
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from conftest import LATE, only_on

import ucl


def test_numpy_sees_each_launch_on_an_array_that_it_shares(program: ucl.Program) -> None:
    only_on("host")
    x = ucl.zeros(3, np.float32)
    program.add_late(x[1:], LATE, size=1)
    view = np.from_dlpack(x[1:])
    assert view.tolist() == [1, 0]
    program.add_late(x[2:], LATE, size=1)
    assert view.tolist() == [1, 1]
    del x
    ucl.empty(3, np.float32).fill(7)
    ucl.default_device().finish()
    assert view.tolist() == [1, 1]


def test_an_import_shares_and_keeps_its_source(program: ucl.Program) -> None:
    only_on("host")
    source = np.zeros(4, np.int32)
    array, is_alive = ucl.from_dlpack(source[1:]), weakref.ref(source)
    program.add_index(array, size=3)
    assert source.tolist() == [0, 0, 1, 2]
    del source
    assert is_alive() is not None
    del array
    ucl.default_device().trim()
    ucl.default_device().finish()
    assert is_alive() is None


def test_an_import_heeds_what_the_tensor_says(program: ucl.Program) -> None:
    only_on("host")
    source = np.arange(6, dtype=np.int32)
    for view, cause in [(source[::-1], "reversed"), (source.reshape(2, 3).T, "transposed")]:
        with pytest.raises(ucl.ArgumentError, match=cause):
            ucl.from_dlpack(view)

    # In an unversioned tensor, `byte_offset` is the sixth word.
    capsule, get = source[:2].__dlpack__(), ctypes.pythonapi.PyCapsule_GetPointer
    get.restype = ctypes.POINTER(ctypes.c_uint64)
    get(ctypes.py_object(capsule), b"dltensor")[5] = 12
    old = SimpleNamespace(__dlpack__=lambda: capsule, __dlpack_device__=lambda: (1, 0))
    assert ucl.from_dlpack(old).numpy().tolist() == [3, 4]
    with pytest.raises(BufferError, match="used"):
        ucl.from_dlpack(old)

    source.flags.writeable = False
    constant = ucl.from_dlpack(source)
    with pytest.raises(ucl.ArgumentError, match="read-only"):
        program.add_index(constant[1:], size=5)
    with pytest.raises(ucl.InvalidError, match="read-only"):
        constant.fill(0)
    assert not np.from_dlpack(constant).flags.writeable


def test_a_capsule_that_nobody_takes_frees_its_memory(device: ucl.Device) -> None:
    if device.backend == "opencl":
        with pytest.raises(BufferError, match="OpenCL"):
            ucl.zeros(1).__dlpack__()
        return
    gc.collect()
    before = device.memory()["in_use"]
    capsules = [ucl.zeros(1 << 17).__dlpack__(max_version=it) for it in (None, (1, 0))]
    assert device.memory()["in_use"] == before + (2 << 20)
    del capsules
    assert device.memory()["in_use"] == before


def test_numpy_shares_pinned_memory_and_copies_any_other() -> None:
    pinned, x = ucl.zeros(2, memory="pinned"), ucl.asarray([1.0, 2.0])
    view = np.from_dlpack(pinned)
    pinned.set(x)
    copied = np.from_dlpack(x, device="cpu", copy=True)
    x.fill(0)
    assert view.tolist() == copied.tolist() == [1, 2]


class Peer:
    """CuPy or PyTorch, on the default device."""

    def __init__(self, name: str) -> None:
        self.is_on_gpu = ucl.default_device().backend == "cuda"
        only_on("cuda" if name == "cupy" or self.is_on_gpu else "host")
        self.module, self.is_torch = pytest.importorskip(name), name == "torch"
        self.place = {"device": "cuda"} if self.is_torch and self.is_on_gpu else {}
        self.ballast = self.module.ones(1 << 26 if self.is_on_gpu else 1, **self.place)
        # A first call compiles, which would let all other work finish.
        self.add_late(self.zeros(1))
        self.zeros(1) * 1

    def zeros(self, shape: Any) -> Any:
        return self.module.zeros(shape, dtype=self.module.float32, **self.place)

    def dawdle(self) -> None:
        for _ in range(200):
            self.ballast *= 1

    def add_late(self, x: Any) -> None:
        self.dawdle()
        x += 1

    def on_stream(self, which: str) -> Any:
        if which == "default" or not self.is_on_gpu:
            return contextlib.nullcontext()
        cuda = self.module.cuda
        if self.is_torch:
            cuda.synchronize()
            return cuda.stream(cuda.Stream())
        cuda.Device().synchronize()
        return cuda.Stream.ptds if which == "per thread" else cuda.Stream(non_blocking=True)

    def share(self, array: ucl.Array, protocol: str) -> Any:
        if protocol == "dlpack" or not self.is_on_gpu:
            return self.module.from_dlpack(array)
        only = SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__, keeps=array)
        return (self.module.as_tensor if self.is_torch else self.module.asarray)(only, **self.place)

    def lend(self, theirs: Any, protocol: str) -> ucl.Array:
        if protocol == "dlpack" or not self.is_on_gpu:
            return ucl.from_dlpack(theirs)
        interface = theirs.__cuda_array_interface__
        return ucl.asarray(SimpleNamespace(__cuda_array_interface__=interface, keeps=theirs))


@pytest.fixture(
    params=[(it, on) for it in ("cupy", "torch") for on in ("default", "own")]
    + [("cupy", "per thread")],
    ids=" ".join,
)
def peer(request: pytest.FixtureRequest) -> Iterator[Peer]:
    peer = Peer(request.param[0])
    with peer.on_stream(request.param[1]):
        yield peer


@pytest.mark.parametrize("protocol", ["dlpack", "interface"])
@pytest.mark.parametrize("owner", ["ucl", "peer"])
def test_both_sides_take_turns_with_no_wait(
    peer: Peer, program: ucl.Program, protocol: str, owner: str
) -> None:
    queue, graph = ucl.Queue(), ucl.Graph()
    if owner == "ucl":
        ours = ucl.zeros(2, np.float32)[1:]
        program.add_late(ours, LATE, size=1, queue=queue)
        theirs = peer.share(ours, protocol)
        assert (theirs * 1).tolist() == [1]
    else:
        theirs = peer.zeros(2)[1:]
        peer.add_late(theirs)
        ours = peer.lend(theirs, protocol)
        assert ours.numpy(queue=queue).tolist() == [1]
    peer.add_late(theirs)
    program.saxpy(9, ours, ours, 1, size=1, queue=queue)
    program.add_late(ours, LATE, size=1)
    assert (theirs * 1).tolist() == [21]
    program.add_late(ours, LATE, size=1, queue=graph)
    graph.replay()
    assert (theirs * 1).tolist() == [22]
    peer.add_late(theirs)
    assert ucl.algo.sum(ours) == 23


def test_a_kernel_takes_their_arrays_directly(peer: Peer, program: ucl.Program) -> None:
    x, y = peer.zeros(1), peer.zeros(1)
    peer.add_late(x)
    program.saxpy(2, x, y, 1, size=1)
    program.add_late(y, LATE, size=1)
    assert (y * 1).tolist() == [3]
    ours = ucl.zeros(1, np.float32)
    peer.add_late(x)
    ours.set(x)
    assert ours[0] == 2
    if peer.is_on_gpu:
        with pytest.raises(ucl.ArgumentError, match="`x`.*strided"):
            program.saxpy(2, peer.zeros(4)[::2], y, 1, size=1)


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_dropped_memory_outlasts_the_other_sides_work(
    peer: Peer, program: ucl.Program, size: int
) -> None:
    ours = ucl.asarray(np.ones(size, np.float32))
    theirs = peer.share(ours, "dlpack")
    peer.dawdle()
    copied = theirs[:1] * 1
    del ours, theirs
    ucl.empty(size, np.float32).fill(7)
    assert copied.tolist() == [1]

    theirs = peer.zeros(size)
    program.add_late(theirs, LATE, size=1)
    del theirs
    successor = peer.zeros(size)
    ucl.default_device().finish()
    assert successor[:1].tolist() == [0]


def test_cupy_shares_records_and_streams(program: ucl.Program) -> None:
    cupy, queue, x = Peer("cupy").module, ucl.Queue(), ucl.zeros(1, np.float32)
    records = ucl.asarray(np.array([(1.5, 2)], [("x", "f4"), ("n", "i4")]))
    assert ucl.asarray(SimpleNamespace(__cuda_array_interface__=records.__cuda_array_interface__))[
        0
    ].item() == (1.5, 2)
    with pytest.raises(ucl.ArgumentError, match="reversed"):
        ucl.asarray(cupy.zeros(4)[::-1])
    with cupy.cuda.Stream.from_external(queue):
        program.add_late(x, LATE, size=1, queue=queue)
        assert cupy.asarray(x).tolist() == [1]


def test_jax_shares_both_ways_and_is_never_written(
    program: ucl.Program, device: ucl.Device
) -> None:
    only_on("cuda" if device.backend == "cuda" else "host")
    jax = pytest.importorskip("jax")
    with jax.default_device(jax.devices("gpu" if device.backend == "cuda" else "cpu")[0]):
        late = jax.jit(lambda x: jax.lax.fori_loop(0, 5000, lambda _, it: it + 1, x))
        theirs, y = late(jax.numpy.zeros(64)), ucl.zeros(64, np.float32)
        ours = ucl.from_dlpack(theirs)
        program.saxpy(1, ours, y, 64, size=64)
        program.saxpy(1, late(theirs), y, 64, size=64)
        program.add_late(y, LATE, size=1)
        shared = jax.numpy.from_dlpack(y)
        assert (shared[:2] + 0).tolist() == [15001, 15000]
        assert ours._export() == theirs.unsafe_buffer_pointer()
        assert y._export() == shared.unsafe_buffer_pointer()
        for immutable in (ours, theirs):
            with pytest.raises(ucl.ArgumentError, match="read-only"):
                program.saxpy(1, y, immutable, 64, size=64)
