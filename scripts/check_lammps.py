#!/usr/bin/env python3
"""Checks the LAMMPS that scripts/lammps built in DIR: its energies and forces on each device
against its CPU styles, and that every kernel file of its GPU package builds there."""

import argparse
import ast
import itertools
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lammps_runs import INPUTS, Failure, execute, simulate

# For each precision mode, the largest errors of the total energy, and of an atom's energy and force.
TOLERANCES = {
    "Double": (1e-11, 1e-10, 1e-9),
    "Mixed": (2e-6, 5e-5, 2e-3),
    "Single": (5e-6, 5e-5, 2e-3),
}
# What the styles add to the device's options: energies, and the type of PPPM's grid.
STYLE_OPTIONS = "-DEVFLAG=1 -Dgrdtyp=float -Dgrdtyp4=float4"
FILES_PER_PROCESS = 5
# A check's title, and a function that gives its outcome or raises `Failure`.
Check = tuple[str, Callable[[], str]]


@dataclass
class Result:
    """What a run printed, its energy at every other step, and at its end each atom's energy and
    force."""

    screen: str
    totals: NDArray[np.float64]
    atoms: NDArray[np.float64]


def run(command: list[str], device: str, folder: Path, name: str) -> Result:
    """The steps between outputs, those with totals and the last each take other kernels."""
    # The small lattices run long enough to list their neighbours again.
    steps = 4 if name == "rhodo" else 24
    with tempfile.NamedTemporaryFile() as dump:
        ending = f"""
            pair_modify table 0 shift yes
            compute energy all pe/atom
            dump atoms all custom {steps} "{dump.name}" id c_energy fx fy fz
            dump_modify atoms delay {steps} sort id header no format float %.17g
            thermo_style custom step pe
            thermo_modify format float =%.17g
            thermo 2
            run {steps}"""
        screen = simulate(command, device, folder, name, 8, ending)
        totals = np.array(re.findall(r"(?m)^ *\d+ +=(\S+)", screen), dtype=np.float64)
        if len(totals) != steps // 2 + 1:
            raise Failure(f"some energies are missing\n{screen}")
        return Result(screen, totals, np.loadtxt(dump.name)[:, 1:])


def compare(actual: Callable[[], Result], expected: Future[Result]) -> str:
    """Each error is a share of the largest value of its kind."""
    ours, theirs = actual(), expected.result()
    mode = re.search(r"\((\w+) Precision\)", ours.screen)
    if not mode:
        raise Failure(f"the GPU package did not run\n{ours.screen}")
    total, atom, force = TOLERANCES[mode[1]]
    kinds = [
        ("total", ours.totals, theirs.totals, total),
        ("per atom", ours.atoms[:, 0], theirs.atoms[:, 0], atom),
        ("force", ours.atoms[:, 1:], theirs.atoms[:, 1:], force),
    ]
    errors = [(kind, abs(a - b).max() / abs(b).max(), most) for kind, a, b, most in kinds]
    outcome = ", ".join([mode[1].lower(), *(f"{kind} {error:.0e}" for kind, error, _ in errors)])
    if not all(error <= most for _, error, most in errors):
        raise Failure(outcome)
    return outcome


def energy_checks(options: argparse.Namespace, pool: ThreadPoolExecutor) -> Iterator[Check]:
    folder, lmp = options.folder, str(options.lmp or options.folder / "lmp")
    expected = {name: pool.submit(run, [lmp], "", folder, name) for name in options.inputs}
    cases = itertools.product(options.ranks, ["yes", "no"], options.devices, options.inputs)
    for ranks, neigh, device, name in cases:
        launcher = [*shlex.split(os.environ.get("MPIRUN", "mpirun")), "-n", str(ranks)]
        command = [*launcher * (ranks > 1), lmp, "-sf", "gpu", "-pk", "gpu", "1", "neigh", neigh]
        actual = partial(run, command, device, folder, name)
        title = f"{device} {name}, neigh {neigh}, {ranks} rank(s)"
        yield title, partial(compare, actual, expected[name])


def build(folder: Path, device: str, headers: list[Path]) -> str:
    """Builds the text that each header embeds."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, header.stem) for header in headers]
        for file, header in zip(files, headers):
            file.write_text("".join(map(ast.literal_eval, re.findall('".*"', header.read_text()))))
        execute([folder / "build" / "build_kernels", STYLE_OPTIONS, *files], device, folder)
    return "built"


def kernel_checks(folder: Path, devices: list[str]) -> Iterator[Check]:
    headers = sorted(folder.glob("build/gpu/*_cl.h"))
    if not headers:
        sys.exit(f"{folder} has no kernels; run scripts/lammps on it")
    for device, first in itertools.product(devices, range(0, len(headers), FILES_PER_PROCESS)):
        some = headers[first : first + FILES_PER_PROCESS]
        names = " ".join(header.name.removesuffix("_cl.h") for header in some)
        yield f"{device} {names}", partial(build, folder, device, some)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=lambda text: Path(text).resolve())
    parser.add_argument("devices", metavar="DEVICE", nargs="+")
    parser.add_argument("--only", choices=["energies", "kernels"])
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--ranks", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--lmp", type=lambda text: Path(text).resolve(), help="instead of DIR/lmp")
    parser.add_argument("--jobs", type=int, default=1, help="how many checks run at once")
    options = parser.parse_args()
    failures = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        checks = [*energy_checks(options, pool)] if options.only != "kernels" else []
        if options.only != "energies":
            checks += kernel_checks(options.folder, options.devices)
        for title, outcome in [(title, pool.submit(check)) for title, check in checks]:
            try:
                print(f"ok      {title}: {outcome.result()}", flush=True)
            except Failure as failure:
                failures += 1
                print(f"FAILED  {title}: {failure}", flush=True)
    print(f"{len(checks) - failures} passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
