"""Building, storing, checking, tuning and tracing."""

import inspect
import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import KERNELS, Python

import ucl


def test_a_failed_build_has_the_log() -> None:
    with pytest.raises(ucl.BuildError, match="`speed` is not declared") as failure:
        ucl.Program("__kernel void k() {\n speed = 1; }")
    for error in (failure.value, pickle.loads(pickle.dumps(failure.value))):
        assert "<source>:2" in str(error.log)


def test_what_is_missing_is_named(program: ucl.Program) -> None:
    with pytest.raises(AttributeError, match="saxpy"):
        program.daxpy  # noqa: B018
    with pytest.raises(LookupError, match="daxpy"):
        program["daxpy"]
    with pytest.raises(OSError, match="absent.cl"):
        ucl.Program.from_file("absent.cl")
    with pytest.raises(TypeError, match="from_file"):
        ucl.Program("kernels/saxpy.cl")
    with pytest.raises(TypeError, match="`define` is no option"):
        ucl.Program("", define={})  # type: ignore[call-arg]
    with pytest.raises(ucl.NotFoundError, match="no backend `vulkan`"):
        ucl.Device("vulkan")


def test_options_reach_the_compiler(tmp_path: Path) -> None:
    folder = tmp_path / "é x"
    folder.mkdir()
    (folder / "one.h").write_bytes(b"\xef\xbb\xbf#define ONE 1\r\n")
    text = """#include "one.h"
        #include "two.h"
        __kernel void log(__global REAL *x) {
            x[0] = ONE + TWO + FOUR + HALF, x[1] = sizeof(HALF), x[2] = sizeof(SMALL), x[3] = BIG;
        }"""
    program = ucl.Program(
        text,
        defines={"REAL": "float", "HALF": np.float32(0.5), "SMALL": 3, "BIG": 2**40},
        headers={"two.h": "#define TWO 2"},
        include_dirs=[folder],
        options="-DFOUR=4 -cl-mad-enable",
    )
    x = np.zeros(4, np.float32)
    program["log"](x, size=1)
    assert x.tolist() == [7.5, 4, 4, 2**40]


def test_a_kernel_is_saved_and_pickled(program: ucl.Program, tmp_path: Path) -> None:
    program.save(tmp_path / "saved.ucl")
    x = ucl.zeros(3, np.int32)
    ucl.Program.load(tmp_path / "saved.ucl").add_index(x, size=3)
    pickle.loads(pickle.dumps(program.add_index))(x, size=3)
    assert x.numpy().tolist() == [0, 2, 4]


def test_everything_describes_itself(program: ucl.Program, device: ucl.Device) -> None:
    assert repr(program.add_index) == f"<ucl.Kernel add_index(__global int *x) on {device.id}>"
    assert repr(ucl.zeros((2, 3), "f4")) == f"<ucl.Array (2, 3) of float32 on {device.id}>"
    assert str(ucl.asarray([1, 2])) == "[1 2]" and device.info.name in repr(device)
    assert "saxpy" in dir(program) and program.saxpy.resources.largest_block >= 1
    assert device.id in [info.id for info in ucl.devices()] and not ucl.backends()[device.backend]
    assert ucl.Device(device.id.upper()) is device is pickle.loads(pickle.dumps(device))
    for module in (ucl, ucl.algo):
        for name in set(module.__all__) - {"algo"}:
            public = getattr(module, name)
            members = [it for key, it in vars(public).items() if not key.startswith("_")]
            documented = [public, *(it for it in members if inspect.isfunction(it))]
            assert all(it.__doc__ for it in documented), name


READS_PAST = (
    "__kernel void past(__global int *x, __global int *y) {\n y[0] = x[get_global_id(0)]; }"
)


@pytest.mark.parametrize("by_device", [False, True])
def test_a_checked_read_past_a_view_names_its_line(by_device: bool, device: ucl.Device) -> None:
    on = ucl.Device(device.id, check="bounds") if by_device else device
    past = ucl.Program(READS_PAST, checked=not by_device, device=on).past
    x, y = ucl.zeros(8, np.int32, device=on), ucl.zeros(1, np.int32, device=on)
    past(x[:4], y, size=5)
    with pytest.raises(
        ucl.CheckError, match=r":2: .*\(4, 0, 0\).*read x\[4\], which has 4 elements"
    ):
        on.finish()


def test_the_checking_mode_finds_a_write_past_numpys_array(python: Python) -> None:
    done = python("program.add_index(np.zeros(4, np.int32), size=5)", UCL_CHECK="1")
    assert done.returncode == 1 and "ucl.CheckError" in done.stderr and "add_index" in done.stderr


TUNED = """__kernel void twice(__global float *x) {
    for (int k = 0; k < EACH; k++) x[get_global_id(0) * EACH + k] *= EACH == 4 ? 3 : 2;
}"""


def test_tuning_skips_a_wrong_variant_and_stores_the_best(tmp_path: Path) -> None:
    kernel, x = ucl.Program(TUNED, defines={"EACH": 1}).twice, np.ones(256, np.float32)
    tuning = kernel.tune(
        x, size=lambda it: 256 // it["EACH"], blocks=[8], defines={"EACH": [1, 2, 4]}
    )
    assert [type(it.error) for it in tuning.trials] == [type(None), type(None), ucl.CheckError]
    assert tuning.best.block == (8,) and set(x) == {1}
    with pytest.raises(ucl.NotFoundError, match="twice"):
        kernel.tuned(tmp_path / "tuning.json")
    tuning.store(tmp_path / "tuning.json")
    for best in (tuning.kernel, kernel.tuned(tmp_path / "tuning.json")):
        best(x, size=256 // tuning.best["EACH"])
    assert set(x) == {4}
    with pytest.raises(ucl.ShapeError):
        tuning.kernel(x, size=4)
    edited = ucl.Program(TUNED.replace("3", "5"), defines={"EACH": 1}).twice
    with pytest.raises(ucl.StaleError):
        edited.tuned(tmp_path / "tuning.json")


def test_sizes_are_formulas_of_the_macros(tmp_path: Path) -> None:
    kernel, x = ucl.Program(TUNED, defines={"EACH": 1}).twice, np.ones(256, np.float32)
    tuning = kernel.tune(x, size="256/EACH", blocks=[("8/EACH", 1)], defines={"EACH": [2, 0]})
    assert [it.seconds is None for it in tuning.trials] == [False, True]
    assert tuning.best.block == (4, 1)
    tuning.store(tmp_path / "tuning.json")
    best = kernel.tuned(tmp_path / "tuning.json")
    best(x, size=best.program.evaluate("256/EACH"))
    assert set(x) == {2}
    with pytest.raises(ucl.Error, match="`ECAH` is no macro"):
        kernel.tune(x, size="256/ECAH", blocks=[8])
    with pytest.raises(ucl.Error, match="3 does not divide 256"):
        kernel.tune(x, size="256/3")


def test_an_exception_ends_a_search(program: ucl.Program) -> None:
    asked: list[Any] = []

    def interrupt(variant: ucl.Variant) -> int:
        asked.append(variant.block)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        program.add_index.tune(np.ones(8, np.int32), size=interrupt, blocks=[2, 4])
    assert asked == [(2,)]


def test_a_trace_counts_launches_and_bytes(device: ucl.Device, tmp_path: Path) -> None:
    trace = ucl.Trace()
    traced = ucl.Device(device.id, trace=trace)
    kernel = ucl.Program.from_file(KERNELS, device=traced).add_index
    x = ucl.asarray([1, 2], np.int32, device=traced)
    for _ in range(3):
        kernel(x, size=2)
    traced.finish()
    entries = {entry.name: entry for entry in trace.profile()}
    assert (entries["add_index"].calls, entries["upload"].bytes) == (3, 8)
    trace.save(tmp_path / "trace.json")
    assert "add_index" in repr(trace) and json.loads((tmp_path / "trace.json").read_text())
