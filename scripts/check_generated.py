#!/usr/bin/env python3
"""Runs random kernels with today's `ucl`, and compares the results with two oracles.

One is a released `ucl` on the host. The other is the first OpenCL driver, such as PoCL, which gets
the source as it was written.
"""

import argparse
import ctypes
import ctypes.util
import json
import os
import sys
import tempfile
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

from check_stored import Broken, output
from generated_kernels import CASES, ITEMS, kernel

COUNT = CASES * ITEMS


def by_driver(source: str) -> list[int]:
    library = ctypes.CDLL(ctypes.util.find_library("OpenCL"))

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, name)(*arguments):
            raise Broken(f"{name} failed with {status}")

    def create(name: str, *arguments: object) -> c_void_p:
        function, status = getattr(library, name), c_int()
        function.restype = c_void_p
        made = c_void_p(function(*arguments, byref(status)))
        if status.value:
            raise Broken(f"{name} failed with {status.value}")
        return made

    platform, device, results = c_void_p(), c_void_p(), (c_uint64 * COUNT)()
    any_kind, no_flags, size = c_uint64(0xFFFFFFFF), c_uint64(0), c_size_t(ctypes.sizeof(results))
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, any_kind, 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, no_flags)
    text = c_char_p(source.encode())
    program = create("clCreateProgramWithSource", context, 1, byref(text), None)
    call("clBuildProgram", program, 0, None, b"-w", None, None)
    entry = create("clCreateKernel", program, b"generated")
    buffer = create("clCreateBuffer", context, no_flags, size, None)
    call("clSetKernelArg", entry, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
    items = byref(c_size_t(ITEMS))
    call("clEnqueueNDRangeKernel", queue, entry, 1, None, items, items, 0, None, None)
    call("clEnqueueReadBuffer", queue, buffer, 1, c_size_t(0), size, results, 0, None, None)
    return list(results)


def by_ucl(ucl: str, device: str, source: str, *flags: str) -> list[int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "generated.cl").write_text(source)
        line = f"run generated.cl generated zeros:{COUNT} --size {ITEMS} --option=-w --json"
        command = [os.path.abspath(ucl), *line.split(), *flags]
        report = output(Path(folder), command, UCL_DEVICE=device)
    return [int(value) for value in json.loads(report)["outputs"][0]["values"]]


def complaint(released: str, today: str, devices: list[str], seed: int) -> str | None:
    source = kernel(seed)
    try:
        expected = by_driver(source)
        results = {"the release": by_ucl(released, "host", source)}
        # `ucl run` checks bounds by default, and with `--unchecked` does so if UCL_CHECK asks.
        results |= {device: by_ucl(today, device, source, "--unchecked") for device in devices}
    except Broken as broken:
        return str(broken)
    differences = [
        f"{name} differs from the driver in case{index // ITEMS}"
        for name, values in results.items()
        for index in [index for index in range(COUNT) if values[index] != expected[index]][:1]
    ]
    return "; ".join(differences) or None


def agree(released: str, today: str, devices: list[str], seeds: range) -> bool:
    """Prints a line for each seed."""
    agreed = True
    for seed in seeds:
        why = complaint(released, today, devices, seed)
        print(f"generated kernel {seed}: {f'FAILED: {why}' if why else 'ok'}", flush=True)
        agreed &= not why
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", help="a released command")
    parser.add_argument("today", help="today's command")
    parser.add_argument("--devices", default="host,opencl")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--show", action="store_true", help="print the first kernel and stop")
    given = parser.parse_args()
    if given.show:
        print(kernel(given.first))
        return 0
    seeds = range(given.first, given.first + given.count)
    return int(not agree(given.released, given.today, given.devices.split(","), seeds))


if __name__ == "__main__":
    sys.exit(main())
