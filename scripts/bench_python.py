#!/usr/bin/env python3
"""Times the Python package beside CuPy and PyOpenCL, and prints a table of medians.

The subjects take turns, and each result is checked. One that is not installed is left out.
"""

import argparse
import importlib.util
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from timing import Form, sample

KERNEL = "if (i < n) y[i] += a * x[i];"
OPENCL = f"""__kernel void saxpy(float a, __global const float *x, __global float *y, uint n) {{
    size_t i = get_global_id(0); {KERNEL} }}"""
CUDA = f"""extern "C" __global__ void saxpy(float a, const float *x, float *y, unsigned n) {{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x; {KERNEL} }}"""

# Each subject's program up to its first result, with its calls in their fastest forms.
UCL = """
import numpy as np, ucl
ucl.set_default_device(DEVICE)
saxpy = ucl.Program(SOURCE, language=LANGUAGE).saxpy
upload, download, wait = ucl.asarray, ucl.Array.numpy, ucl.default_device().default_queue.finish
write, read = ucl.Array.set, ucl.Array.numpy
x, y = upload(np.ones(32, np.float32)), upload(np.zeros(32, np.float32))
launch = lambda: saxpy(2.0, x, y, 32, cover=32)
"""
CUPY = """
import numpy as np, cupy
saxpy = cupy.RawKernel(SOURCE, "saxpy")
upload, download, wait = cupy.asarray, cupy.asnumpy, cupy.cuda.get_current_stream().synchronize
write, read = cupy.ndarray.set, lambda array, out: array.get(out=out)
x, y = upload(np.ones(32, np.float32)), upload(np.zeros(32, np.float32))
arguments = (np.float32(2), x, y, np.uint32(32))
launch = lambda: saxpy((1,), (32,), arguments)
"""
PYOPENCL = """
import numpy as np, pyopencl as cl, pyopencl.array
devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
queue = cl.CommandQueue(cl.Context([max(devices, key=lambda it: it.type & cl.device_type.GPU)]))
saxpy = cl.Program(queue.context, SOURCE).build().saxpy
saxpy.set_scalar_arg_dtypes([np.float32, None, None, np.uint32])
upload, download, wait = lambda it: cl.array.to_device(queue, it), cl.array.Array.get, queue.finish
write, read = cl.array.Array.set, lambda array, out: array.get(ary=out)
x, y = upload(np.ones(32, np.float32)), upload(np.zeros(32, np.float32))
arguments = (2.0, x.data, y.data, 32)
launch = lambda: saxpy(queue, (32,), None, *arguments)
"""
SHARED = "import cupy\nx, y = (ucl.asarray(cupy.asarray(it.numpy())) for it in (x, y))\n"
FLOOR = """
import ctypes, numpy
cuda = ctypes.CDLL("libcuda.so.1")
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0) == 0
"""
FIRST_RESULT = "launch()\nassert (download(y) == 2).all()\n"


def programs(device: str, opencl: str) -> dict[str, str]:
    def ucl(on: str, source: str, language: str) -> str:
        return f"DEVICE, SOURCE, LANGUAGE = {on!r}, {source!r}, {language!r}{UCL}"

    subjects = {"ucl": ucl(device, OPENCL, "portable")}
    if device.startswith("cuda"):
        subjects["ucl, CUDA C++"] = ucl(device, CUDA, "cuda")
        subjects["cupy, shared with ucl"] = subjects["ucl"] + SHARED
        subjects["cupy"] = f"SOURCE = {CUDA!r}{CUPY}"
    subjects |= {"ucl, OpenCL": ucl(opencl, OPENCL, "portable")}
    subjects |= {"pyopencl": f"SOURCE = {OPENCL!r}{PYOPENCL}"}
    return {
        name: text + FIRST_RESULT
        for name, text in subjects.items()
        if importlib.util.find_spec(name.partition(",")[0])
    }


def milliseconds_to_result(program: str) -> float:
    timed = (
        f"import time\nstart = time.perf_counter()\n{program}\nprint(time.perf_counter() - start)"
    )
    return 1e3 * float(subprocess.check_output([sys.executable, "-c", timed]))


def cases(it: dict[str, Any], seconds: float, sizes: list[int]) -> Iterator[tuple[str, float]]:
    def median(form: Form, calls: int = 1) -> float:
        return statistics.median(sample(form, it["wait"], calls, seconds))

    before = it["download"](it["y"])[0]
    times = sample(it["launch"], it["wait"], 1000, seconds)
    assert (it["download"](it["y"]) == before + 2000 * (len(times) + 1)).all()
    yield "A launch, µs", 1e6 * statistics.median(times)
    yield (
        "A launch and its result, µs",
        1e6 * median(lambda: (it["launch"](), it["download"](it["y"])), 50),
    )
    for mebibytes in sizes:
        values = np.arange(mebibytes << 18, dtype=np.uint32)
        array, out = it["upload"](values), np.zeros_like(values)
        forms: dict[str, Form] = {
            "to a new array": lambda: it["upload"](values),  # noqa: B023
            "to an array": lambda: it["write"](array, values),  # noqa: B023
            "to a new NumPy array": lambda: it["download"](array),  # noqa: B023
            "to a NumPy array": lambda: it["read"](array, out),  # noqa: B023
        }
        for name, form in forms.items():
            yield f"{mebibytes} MiB {name}, GB/s", values.nbytes / median(form) / 1e9
        assert np.array_equal(out, values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--opencl", default="opencl", help="the device to set beside PyOpenCL")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.1, help="for each case in each round")
    parser.add_argument("--mebibytes", type=int, nargs="*", default=[16, 256])
    options = parser.parse_args()

    subjects = programs(options.device, options.opencl)
    names: dict[str, dict[str, Any]] = {subject: {} for subject in subjects}
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for subject, program in subjects.items():
        exec(program, names[subject])  # noqa: S102
    for _ in range(options.rounds):
        if options.device.startswith("cuda"):
            results["NumPy and a bare context, ms"]["ucl"].append(milliseconds_to_result(FLOOR))
        for subject, program in subjects.items():
            if "shared" not in subject:
                results["Import to first result, ms"][subject].append(
                    milliseconds_to_result(program)
                )
            sizes = [] if "C++" in subject or "shared" in subject else options.mebibytes
            for case, value in cases(names[subject], options.seconds, sizes):
                results[case][subject].append(value)

    print(f"| | {' | '.join(subjects)} |\n|{'---|' * (len(subjects) + 1)}")
    for case, row in results.items():
        cells = (f"{statistics.median(row[it]):.4g}" if it in row else "" for it in subjects)
        print(f"| {case} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
