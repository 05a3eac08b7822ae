"""What a kernel's call takes, converts and refuses."""

import array
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from conftest import only_on

import ucl

NUMBERS = {"c": -1, "u": 1, "l": 1 << 60, "f": 1.0, "v": (1, 0, 0)}


def numbers(program: ucl.Program, **changed: Any) -> dict[str, float]:
    out = ucl.zeros(5, np.float32)
    program.numbers(*(NUMBERS | changed).values(), out, size=1)
    return dict(zip(NUMBERS, out.numpy().tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "value", "seen"),
    [
        ("c", -128, -128),
        ("c", True, 1),
        ("c", np.True_, 1),
        ("u", np.int64(7), 7),
        ("u", 1e6, 1_000_000),
        ("u", np.array(9), 9),
        ("l", 2**64 - 1, 15),
        ("f", 3, 3),
        ("f", 0.1, float(np.float32(0.1))),
        ("f", np.float64(2.5), 2.5),
        ("f", np.float16(0.5), 0.5),
        ("f", -np.inf, -np.inf),
        ("v", [1, 2, 3], 321),
        ("v", np.array([3.0, 2.0, 1.0]), 123),
    ],
)
def test_a_number_gets_its_parameters_type(
    program: ucl.Program, name: str, value: Any, seen: float
) -> None:
    assert numbers(program, **{name: value})[name] == seen


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("c", 128),
        ("u", -1),
        ("u", 2**32),
        ("u", np.int64(-1)),
        ("u", 2.5),
        ("u", np.nan),
        ("u", "3"),
        ("u", None),
        ("u", np.zeros(1, np.uint32)),
        ("l", 2**64),
        ("l", 2.0**60),
        ("f", 1e39),
        ("f", 1e-50),
        ("f", 10**400),
        ("f", 1j),
        ("v", (1, 2)),
        ("v", 1.0),
        ("v", (1, 2, 1e39)),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_value_that_does_not_fit_is_refused(program: ucl.Program, name: str, value: Any) -> None:
    with pytest.raises(ucl.ArgumentError, match=f"kernel `numbers`.*argument . `{name}` is `"):
        numbers(program, **{name: value})


def test_a_wrong_array_or_count_is_refused(program: ucl.Program) -> None:
    y = ucl.zeros(2, np.float32)
    for x in (ucl.zeros(2), np.zeros(2)):
        with pytest.raises(TypeError, match="`x` is `__global const float \\*`.*`float64`"):
            program.saxpy(1, x, y, 2, size=2)
    with pytest.raises(ucl.ArgumentError, match="`x`.*1.0 was passed, but it takes an array"):
        program.saxpy(1, 1.0, y, 2, size=2)
    with pytest.raises(ucl.ArgumentError, match="takes 4 arguments, but 3 were passed"):
        program.saxpy(y, y, 2, size=2)
    with pytest.raises(ucl.InvalidError, match="argument 3 `y`"):
        program.saxpy(1, y, ucl.zeros(2, "f4", device=ucl.Device("host", threads=1)), 2, size=2)


@pytest.mark.parametrize(
    ("given", "seen"),
    [
        ({"size": 12, "block": 4}, [12, 1, 4, 1]),
        ({"cover": 10, "block": np.int64(4)}, [12, 1, 4, 1]),
        ({"cover": (5, 3), "block": [4, 2]}, [8, 4, 4, 2]),
        ({"grid": np.array([3, 2]), "block": (2, 1)}, [6, 2, 2, 1]),
        ({"size": 0}, [0, 0, 0, 0]),
    ],
)
def test_a_shape_counts_items_or_blocks(program: ucl.Program, given: Any, seen: list[int]) -> None:
    out = ucl.zeros(4, np.uint64)
    program.shape(out, **given)
    assert out.numpy().tolist() == seen


def test_a_wrong_shape_is_refused(program: ucl.Program) -> None:
    out = ucl.zeros(4, np.uint64)
    given: Any
    for given in [{}, {"size": 1, "cover": 1}]:
        with pytest.raises(TypeError, match="one of size="):
            program.shape(out, **given)
    for given in [{"size": -1}, {"size": 2.5}, {"size": (1,) * 4}, {"size": 5, "block": 2}]:
        with pytest.raises(ucl.ShapeError):
            program.shape(out, **given)


@pytest.mark.parametrize(
    "part",
    [
        lambda whole: whole,
        lambda whole: whole[1:],
        lambda whole: whole[:, ::2],
        lambda whole: whole[::-1, ::-1],
        lambda whole: whole.T,
        lambda whole: whole.reshape(-1)[1:],
    ],
    ids=["whole", "rows", "strided", "reversed", "fortran", "unaligned"],
)
@pytest.mark.parametrize("dtype", ["<i4", ">i4"])
def test_numpys_array_is_written_in_its_logical_order(
    program: ucl.Program, part: Callable[[Any], Any], dtype: str
) -> None:
    whole = (100 * np.arange(12).reshape(3, 4)).astype(dtype)
    expected, given = whole.copy(), part(whole)
    part(expected)[...] += np.arange(given.size).reshape(given.shape)
    program.add_index(given, size=given.size)
    assert whole.tolist() == expected.tolist()


def test_what_cannot_be_written_is_only_read(program: ucl.Program) -> None:
    constant, y = np.broadcast_to(np.float32(2), 3), array.array("f", [0, 0, 0])
    program.saxpy(1, constant, y, 3, size=3)
    program.saxpy(1, [1, 2, 3], y, 3, size=3)
    assert y.tolist() == [3, 4, 5]
    masked = np.ma.masked_array(np.ones(3, np.float32), [False, True, False])
    repeating = np.lib.stride_tricks.as_strided(np.ones(1, np.float32), (3,), (0,))
    causes = {"read-only": constant, "list": [1.0] * 3, "mask": masked, "repeats": repeating}
    for cause, given in causes.items():
        with pytest.raises(ucl.ArgumentError, match=f"`y`.*{cause}"):
            program.saxpy(1, constant, given, 3, size=3)


def test_one_numpy_array_may_come_twice_but_not_overlap(program: ucl.Program) -> None:
    x = np.array([1, 2, 3, 4], np.float32)
    program.saxpy(2, x, x[:], 4, size=4)
    program.saxpy(1, x[::2], x[1::2], 2, size=2)
    assert x.tolist() == [3, 9, 9, 21]
    with pytest.raises(ucl.ArgumentError, match="overlaps"):
        program.saxpy(2, x[:3], x[1:], 3, size=3)


def test_structs_are_compared_by_field(program: ucl.Program) -> None:
    dtype = program.push.parameters[1].dtype
    assert dtype is not None and (dtype.names, dtype.itemsize) == (("position", "mass", "kind"), 32)
    particles = np.zeros(2, dtype)
    program.push(((1, 2, 3, 4), 0.5, 1), particles, size=2)
    program.push({"mass": 1, "kind": 2, "position": [0] * 4}, particles[1:], size=1)
    on_device = ucl.asarray(particles.astype(dtype.newbyteorder(">")))
    program.push(particles[0], on_device, size=2)
    assert on_device.numpy()["mass"].tolist() == [1, 2]
    assert (on_device[1]["kind"], on_device[1]["position"].tolist()) == (4, [2, 4, 6, 8])

    formats = {"position": ("f4", 4), "kind": "u1", "mass": "f4"}
    swapped = np.dtype({"names": [*formats], "formats": [*formats.values()], "itemsize": 32})
    with pytest.raises(ucl.ArgumentError, match="`all`.*`mass` is at byte 16"):
        program.push(particles[0], np.zeros(1, swapped), size=1)
    with pytest.raises(ucl.ArgumentError, match="`by`.*`mass` is at byte 16"):
        program.push(np.zeros(1, swapped)[0], particles, size=1)
    with pytest.raises(ucl.ArgumentError, match="`by`.*cannot hold 256"):
        program.push(((0,) * 4, 0, 256), particles, size=1)
    program.push(particles[0], ucl.zeros(32, np.uint8).view("V32"), size=1)


def test_the_last_axis_is_a_vectors_lanes(program: ucl.Program) -> None:
    vectors, out = np.arange(16, dtype=np.float32).reshape(4, 4), np.zeros(4, np.float32)
    for given in (vectors, ucl.asarray(vectors), ucl.asarray(vectors).reshape(4, 2, 2)):
        out[:] = 0
        program.add_lanes(given, out, size=4)
        assert out.tolist() == [3, 15, 27, 39]
    with pytest.raises(ucl.ArgumentError, match="rows have 3 numbers, but each vector takes up 4"):
        program.add_lanes(ucl.asarray(vectors[:, :3]), ucl.asarray(out), size=3)


def test_local_memory_and_null_pointers(program: ucl.Program) -> None:
    x = ucl.asarray([1, 2, 3, 4], np.int32)
    program.reverse(x, ucl.Local(4), None, size=4, block=4)
    assert x.numpy().tolist() == [4, 3, 2, 1]
    program.reverse(x, ucl.Local(4, np.int32), [10], size=4, block=4)
    assert x.numpy().tolist() == [11, 12, 13, 14]
    with pytest.raises(ucl.ArgumentError, match="local memory of `float32`"):
        program.reverse(x, ucl.Local(4, np.float32), None, size=4, block=4)


def test_images_samplers_and_textures(program: ucl.Program) -> None:
    image = ucl.Image(np.array([[0, 0], [10, 20], [0, 0]], np.float32))
    table, out = ucl.zeros((2, 4), np.float32), np.zeros(2, np.float32)
    texture = ucl.Texture(table)
    table[1, 1] = 7
    program.sample(image, ucl.Sampler("linear"), texture, out, size=1)
    assert out.tolist() == [15, 7]


def test_volume_is_written_from_an_offset(program: ucl.Program) -> None:
    wanted = np.zeros((2, 3, 4, 4), np.int32)
    volume = ucl.Image(wanted, dimensions=3)
    program.paint(volume, size=2, offset=(2, 1, 1))
    wanted[1, 1, 2:] = [[12, 11, 11, 10], [13, 11, 11, 10]]
    assert volume.numpy().tolist() == wanted.tolist()
    with pytest.raises(ucl.ArgumentError, match="a 2D image"):
        program.paint(ucl.Image(wanted[0]), size=1)


CUDA = """
__constant__ float offset;
template <class T> __global__ void flip(T *x, T scale, float3 by, bool is_on) {
    extern __shared__ T tile[];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    if (is_on) x[threadIdx.x] = scale * tile[blockDim.x - 1 - threadIdx.x] + offset + by.z;
}
"""


def test_cuda_has_templates_variables_and_shared_memory() -> None:
    if ucl.default_device().backend == "opencl":
        pytest.skip("OpenCL has no C++ compiler")
    program = ucl.Program(CUDA, language="cuda", instantiate=["flip<double>"])
    program.variable("offset", np.float32).fill(0.5)
    with pytest.raises(ucl.Error, match="offset.*`int32`"):
        program.variable("offset", np.int32)
    x = np.array([1.0, 2.0])
    program["flip<double>"](x, 10, (0, 0, 100), True, ucl.Local(2, float), grid=1, block=2)
    assert x.tolist() == [120.5, 110.5]


def test_cuda_takes_images_as_textures_and_surfaces() -> None:
    text = """__global__ void blend(cudaTextureObject_t from, cudaSurfaceObject_t to) {
        surf1Dwrite(tex1D<float>(from, 1), to, 4);
    }"""
    source, target = (ucl.Image(np.array([10, 20], np.float32), dimensions=1) for _ in range(2))
    blend = ucl.Program(text, language="cuda").blend
    blend(source.sampled(ucl.Sampler("linear")), target.surface(), grid=1, block=1)
    assert target.numpy().tolist() == [10, 15]


def test_ptx_takes_what_it_tells(request: pytest.FixtureRequest) -> None:
    only_on("cuda")
    saxpy = ucl.Program.from_file(request.path.parents[2] / "kernels/saxpy.ptx").saxpy
    x, y = np.broadcast_to(np.float32(1), 2), np.ones(2, np.float32)
    saxpy(2.0, x, y, 2, cover=2)
    assert y.tolist() == [3, 3]
    with pytest.raises(ucl.ArgumentError, match="read-only"):
        saxpy(2.0, y, x, 2, cover=2)
