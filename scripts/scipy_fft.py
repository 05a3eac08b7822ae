#!/usr/bin/env python3
"""Runs `ucl-bench fft` on the host, times `scipy.fft` at the same work, and prints both.

SciPy's row is that of its fastest form: with one thread or as many as ucl has, and with or without
leave to overwrite its input.
"""

import argparse
import json
import os
import re
import subprocess
from functools import partial

import numpy as np
import scipy.fft

from timing import Row, fastest, rate_or_time


def scipy_row(case: str, threads: int, seconds: float) -> Row:
    name, bits, *numbers = re.findall(r"^[a-z]+|\d+", case)
    batch, *lengths = map(int, numbers)
    real = np.dtype(f"f{int(bits) // 8}")
    axes = range(1, len(lengths) + 1)
    x = np.random.default_rng(1).random((batch, *lengths), real) - 0.5
    if name != "rfft":
        x = x + 1j * x if name == "fft" else scipy.fft.rfftn(x, axes=axes)
    norm = "forward" if name == "irfft" else "backward"
    transform = partial(getattr(scipy.fft, f"{name}n"), s=lengths, axes=axes, norm=norm)
    forms = [
        partial(transform, x.copy(), workers=workers, overwrite_x=overwrites)
        for workers in {1, threads}
        for overwrites in (False, True)
    ]
    return rate_or_time(case, "scipy", fastest(forms, lambda: None, 1, seconds), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bench", default="ucl-bench", metavar="PATH", help="the ucl-bench to run")
    parser.add_argument("--time", type=int, default=1000, metavar="MS", help="as for ucl-bench")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), metavar="N")
    arguments = parser.parse_args()
    command = [arguments.bench, "--json", "--device", "host", "--time", str(arguments.time), "fft"]
    variables = os.environ | {"UCL_THREADS": str(arguments.threads)}
    bench = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True)
    print(f"{'case':28} {'ucl, µs':>10} {'scipy, µs':>10} {'speed':>6}")
    for ours in json.loads(bench.stdout):
        if ours["subject"] == "ucl":
            theirs = scipy_row(ours["case"], arguments.threads, arguments.time / 1000)["median"]
            speed = theirs / ours["median"]
            print(f"{ours['case']:28} {ours['median']:10.1f} {theirs:10.1f} {speed:6.2f}")


if __name__ == "__main__":
    main()
