#!/usr/bin/env python3
"""Runs the family `unwritten` as ucl-test's example `faulty` does, but through OpenCL alone.

Oclgrind's search for unwritten memory crashes if any thread but a context's creator writes to it,
and ucl makes contexts on a thread of their own.
"""

import re
import sys
from array import array
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "ucl-test/src/faulty"
ALL_DEVICES, READ_WRITE = c_size_t(0xFFFFFFFF), c_size_t(1)
ADDRESS_SPACE, LOCAL, PRIVATE = 0x1196, 0x119C, 0x119E
cl = CDLL("libOpenCL.so.1")


def call(name: str, *arguments: object) -> None:
    if status := getattr(cl, name)(*arguments):
        raise SystemExit(f"{name} gave {status}")


def create(name: str, *arguments: object) -> c_void_p:
    function, status = getattr(cl, name), c_int()
    function.restype = c_void_p
    made = c_void_p(function(*arguments, byref(status)))
    if status:
        raise SystemExit(f"{name} gave {status.value}")
    return made


def set_argument(context: c_void_p, queue: c_void_p, kernel: c_void_p, at: int, text: str) -> None:
    space, size = c_int(), 4
    call("clGetKernelArgInfo", kernel, at, ADDRESS_SPACE, c_size_t(4), byref(space), None)
    counts = [int(count) for count in text.split("of")]
    if space.value == PRIVATE:
        call("clSetKernelArg", kernel, at, c_size_t(size), byref(c_int(counts[0])))
    elif space.value == LOCAL:
        call("clSetKernelArg", kernel, at, c_size_t(counts[0] * size), None)
    else:
        buffer = create("clCreateBuffer", context, READ_WRITE, c_size_t(counts[-1] * size), None)
        if written := counts[0] * size:
            words = array("I", range(written)).tobytes()
            span = c_size_t(0), c_size_t(written)
            call("clEnqueueWriteBuffer", queue, buffer, 1, *span, words, 0, None, None)
        call("clSetKernelArg", kernel, at, c_size_t(8), byref(buffer))


def main(family: str, form: str, build: str, *names: str) -> None:
    platform, device = c_void_p(), c_void_p()
    call("clGetPlatformIDs", 1, byref(platform), None)
    call("clGetDeviceIDs", platform, ALL_DEVICES, 1, byref(device), None)
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c_size_t(0))
    text = (FOLDER / f"{family}.cl").read_text()
    source = c_char_p(text.replace('#include "twin.h"', (FOLDER / "twin.h").read_text()).encode())
    program = create("clCreateProgramWithSource", context, 1, byref(source), None)
    options = f"-w -cl-kernel-arg-info -DFAULTY={int(form == 'faulty')}"
    options += " -cl-opt-disable" if build == "debug" else ""
    call("clBuildProgram", program, 0, None, options.encode(), None, None)
    launches = re.findall(
        r"^//: (.+?)/(.+?) \| (.+?) \|[\s\S]+?kernel void (\w+)", text, re.MULTILINE
    )
    for *shape, arguments, name in (launch for launch in launches if launch[-1] in names):
        print("running", name, flush=True)
        kernel = create("clCreateKernel", program, name.encode())
        for at, argument in enumerate(arguments.split()):
            set_argument(context, queue, kernel, at, argument)
        items, block = ((c_size_t * 2)(*map(int, f"{it},1".split(",")[:2])) for it in shape)
        call("clEnqueueNDRangeKernel", queue, kernel, 2, None, items, block, 0, None, None)
        call("clFinish", queue)


if __name__ == "__main__":
    main(*sys.argv[1:])
