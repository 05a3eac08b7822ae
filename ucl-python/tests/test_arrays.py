"""Arrays, their views and their transfers."""

import copy
import pickle
from typing import Any

import numpy as np
import pytest

import ucl

CUBE = np.arange(24).reshape(2, 3, 4)
RECORDS = np.array([(1.5, b"ab", [1, 2])], [("x", "f8"), ("tag", "S2"), ("pair", "i2", 2)])


@pytest.mark.parametrize(
    "values",
    [
        CUBE,
        CUBE.T,
        CUBE[::-1, ::2],
        CUBE.astype(">f4"),
        CUBE > 3,
        CUBE * 1j,
        CUBE[:0],
        RECORDS,
        2.5,
    ],
)
@pytest.mark.parametrize("memory", ["device", "pinned"])
def test_values_come_back_as_they_went(values: Any, memory: Any) -> None:
    array, expected = ucl.asarray(values, memory=memory), np.asarray(values)
    assert (array.shape, array.size, array.nbytes) == (
        expected.shape,
        expected.size,
        expected.nbytes,
    )
    for same in (array, array.copy(), copy.deepcopy(array), pickle.loads(pickle.dumps(array))):
        assert np.array_equal(np.asarray(same), expected)
        assert (same.dtype, same.memory) == (expected.dtype.newbyteorder("="), memory)


def test_a_large_array_is_done_with_when_the_call_returns() -> None:
    values = np.arange(3_000_001, dtype=np.float32)
    array = ucl.asarray(values)
    values[:] = 0
    assert np.array_equal(array.numpy(values), np.arange(3_000_001))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([1.5], "i4"), ([-1], "u4"), ([2**40], "i4"), ([1e39], "f4"), ([1j], "f8"), ([np.nan], "i8")]
    + [(["a"], None), ([object()], None), (RECORDS, [("y", "f8")])],
)
def test_a_conversion_that_loses_a_value_is_refused(values: Any, dtype: Any) -> None:
    with pytest.raises(ucl.ArgumentError):
        ucl.asarray(values, dtype)


def test_records_are_converted_by_name() -> None:
    dtype = np.dtype([("pair", "i4", 2), ("tag", "S2"), ("x", "f4")], align=True)
    converted = ucl.asarray(RECORDS, dtype)[0]
    assert (converted["x"], converted["tag"], converted["pair"].tolist()) == (1.5, b"ab", [1, 2])


@pytest.mark.parametrize(
    "index",
    [1, -1, ..., np.s_[1:], np.s_[1, 1:], np.s_[0, 2, 1:3], np.s_[1:, 2], np.s_[:, :], np.s_[5:]]
    + [(1, 2, 3), np.s_[1, ...], np.int64(0), np.s_[:, 1], np.s_[0, ::2], np.s_[:, :, 1:3]],
    ids=str,
)
def test_an_index_gives_numpys_view(index: Any) -> None:
    array, expected = ucl.asarray(CUBE), CUBE.copy()
    assert np.array_equal(array[index], CUBE[index])
    for values in (-1, -CUBE[index]):
        array[index] = expected[index] = values
        assert np.array_equal(array, expected)


@pytest.mark.parametrize(
    "index", [2, -3, np.s_[:, 1:, 1:], np.s_[::-1], [0], None, True, (0,) * 4], ids=str
)
def test_an_index_outside_or_with_uneven_gaps_is_refused(index: Any) -> None:
    with pytest.raises(IndexError):
        ucl.asarray(CUBE)[index]


def test_reshape_and_view_share_memory() -> None:
    array = ucl.zeros((2, 2), np.float32)
    array.reshape(-1).view(np.uint32)[3] = 0x3F800000
    assert [row.numpy().tolist() for row in array] == [[0, 0], [0, 1]]
    assert array.view(np.complex64).numpy().tolist() == [[0], [1j]]
    with pytest.raises(ValueError, match="reshape"):
        array.reshape(3)
    with pytest.raises(ucl.InvalidError, match="not whole"):
        array.view(np.complex128)


def test_a_copy_needs_one_shape_and_type() -> None:
    array = ucl.zeros(3, np.int32)
    for other, cause in [
        ([1, 2], "shape"),
        (ucl.zeros(3), "`float64` into `int32`"),
        (array, "overlap"),
    ]:
        with pytest.raises(ucl.InvalidError, match=cause):
            array.set(other)  # type: ignore[arg-type]
    with pytest.raises(ucl.InvalidError, match="`out` has"):
        array.numpy(np.zeros(3))
    with pytest.raises(TypeError, match="unsupported operand"):
        array + array  # type: ignore[operator]


def test_an_array_moves_between_devices() -> None:
    array, other = ucl.asarray(CUBE), ucl.Device("host", threads=1)
    moved = ucl.asarray(array, device=other)
    assert ucl.asarray(array) is array and moved.device is other
    assert np.array_equal(moved, CUBE)


@pytest.mark.parametrize("memory", ["device", "pinned", "managed"])
def test_the_host_reads_and_writes_inside_a_block(memory: Any, device: ucl.Device) -> None:
    if memory == "managed" and not device.info.capabilities.managed_memory:
        pytest.skip("the device has no managed memory")
    array = ucl.zeros(2, memory=memory)
    array.set(ucl.asarray([1.0, 2.0]))
    with array.host() as values:
        values *= 10
        if memory == "pinned":
            with pytest.raises(ucl.BusyError, match="`with` block"):
                ucl.zeros(2).set(array)
    assert array.numpy().tolist() == [10, 20]


def test_too_much_memory_is_a_memory_error(device: ucl.Device) -> None:
    for shape in (device.info.total_memory + 1, (2**40, 2**40)):
        with pytest.raises(MemoryError):
            ucl.empty(shape, np.uint8)
    before = device.memory()["in_use"]
    array = ucl.zeros(1 << 20, np.uint8)
    assert device.memory()["in_use"] == before + array.nbytes


def test_a_copy_goes_directly_between_devices_that_reach_each_other() -> None:
    here = ucl.default_device()
    there = ucl.Device(here.id, trace=(trace := ucl.Trace()))
    assert there.copies_directly_from(here) == (here.backend != "opencl")
    assert ucl.asarray(ucl.asarray([1, 2]), device=there).numpy().tolist() == [1, 2]
    assert ("direct copy" in str(trace)) == (here.backend != "opencl")
