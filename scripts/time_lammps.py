#!/usr/bin/env python3
"""Times builds of LAMMPS against each other, in turns, on the inputs in DIR. It prints the median
and range of each figure, in milliseconds."""

import argparse
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path

from lammps_runs import simulate

# The lines of LAMMPS's output that add up to each figure. The last three are its device timers.
FIGURES = {
    "steps": "Loop time of",
    "forces": r"(?:Force calc|Kernel \(\w+\)|Force interp):",
    "neighbours": "Neighbor (?:copy|build):",
    "transfers": "(?:Data Transfer|Data Out|Force copy):",
}


def measure(options: argparse.Namespace, subject: str, case: str) -> dict[str, float]:
    (lmp, device), (name, cells, steps) = subject.rsplit("@", 1), case.split(":")
    command = [str(Path(lmp).resolve()), "-sf", "gpu", "-pk", "gpu", "1", *options.package.split()]
    start = time.perf_counter()
    screen = simulate(command, device, options.folder, name, int(cells), f"run {steps}")
    figures = {"process": time.perf_counter() - start}
    for figure, label in FIGURES.items():
        figures[figure] = sum(map(float, re.findall(rf"{label} +([\d.e+-]+)", screen)))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("subjects", metavar="LMP@DEVICE", nargs="+")
    cases = ["lj:20:1000", "lj:40:100", "eam:40:60", "sw:20:200", "rhodo:0:30", "lj:4:0"]
    parser.add_argument("--cases", metavar="INPUT:CELLS:STEPS", nargs="+", default=cases)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--package", default="", help="options for `package gpu`, as in 'omp 8'")
    options = parser.parse_args()
    for case in options.cases:
        samples = defaultdict[str, list[dict[str, float]]](list)
        for subject in options.subjects:
            # This fills the caches of compiled kernels.
            measure(options, subject, f"{case.split(':')[0]}:4:0")
        for turn in range(options.rounds):
            for subject in options.subjects[:: -1 if turn % 2 else 1]:
                samples[subject].append(measure(options, subject, case))
        for subject, runs in samples.items():
            print(f"{case:12} {subject:28}", end="")
            for figure in runs[0]:
                times = [1000 * run[figure] for run in runs]
                middle = statistics.median(times)
                print(f"  {figure} {middle:.1f} ({min(times):.1f}-{max(times):.1f})", end="")
            print(flush=True)


if __name__ == "__main__":
    main()
