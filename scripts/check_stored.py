#!/usr/bin/env python3
"""Has a released `ucl` save programs and a tuning file, and checks that today's runs them.

Today's command is `--ucl`, else UCL_BIN, else `ucl` on the PATH.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from check_stencil import Check, passes

SOURCES = {
    "headers/body.h": """
        #include "step.h"
        typedef struct { int id; float x, v; } Body;""",
    "headers/step.h": """
        typedef struct { float dt; unsigned int n; } Step;
        #define PULL 8.0f""",
    "move.cl": """
        #include <body.h>
        __kernel void move(Step step, __global Body *bodies) {
            size_t i = get_global_id(0);
            if (i < step.n) bodies[i].x += step.dt * (bodies[i].v + PULL) + SHIFT * bodies[i].id;
        }""",
    "move.cu": """
        #include <body.h>
        __global__ void move(Step step, Body *bodies) {
            size_t i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < step.n) bodies[i].x += step.dt * (bodies[i].v + PULL) + SHIFT * bodies[i].id;
        }""",
}
STEP = np.array([(0.5, 2)], [("dt", "f4"), ("n", "u4")])
BODIES = np.array([(1, 1, 2), (2, 10, 4), (3, 5, 6)], [("id", "i4"), ("x", "f4"), ("v", "f4")])
MOVED = [(1, 106, 2), (2, 216, 4), (3, 5, 6)]
# Its variants agree while they are tuned, and tell themselves apart when asked.
TUNED = """
    __kernel void variant(__global int *out, int tell) {
        size_t i = get_global_id(0);
        out[i] = tell ? 1000 * UNROLL + (int)get_local_size(0) : (int)i + 1;
    }"""


class Broken(Exception):
    """What worked with a release does not build, fails, or gives a wrong result."""


def output(folder: Path, command: list[str], **variables: str) -> str:
    """The standard output of a command that has to succeed."""
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise Broken(f"{' '.join(command):.200} with {variables}:\n{done.stdout}{done.stderr}")
    return done.stdout


def run(ucl: str, folder: Path, line: str) -> str:
    """With no cache, the command has only the files."""
    return output(folder, [ucl, *line.split()], UCL_CACHE="0")


@dataclass
class Commands:
    """A released command and today's, with a folder for their files."""

    released: str
    today: str
    scratch: Path

    def save(self, source: str, target: str) -> Path:
        """A program that the released command saved, and whose sources are gone."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "sources" / "headers").mkdir(parents=True)
        for name, text in SOURCES.items():
            (folder / "sources" / name).write_text(text + "\n")
        line = f"compile {source} -I headers -D SHIFT=100 {target} -o ../move.ucl"
        run(self.released, folder / "sources", line)
        shutil.rmtree(folder / "sources")
        return folder / "move.ucl"

    def runs(self, program: Path, device: str) -> str | None:
        """What is wrong with the result of a saved program, if anything."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        shutil.copy(program, folder)
        np.save(folder / "step.npy", STEP)
        np.save(folder / "bodies.npy", BODIES)
        line = f"run move.ucl move --device {device} --size 3 --save out step.npy bodies.npy"
        # A check would rebuild it.
        run(self.today, folder, f"{line} --unchecked")
        moved = np.load(folder / "out" / "1.npy").tolist()
        return None if moved == MOVED else f"it gave {moved}"

    def applies_winner(self, device: str) -> str | None:
        """What is wrong with a released winner, as stored and once today's has joined it."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "tuned.cl").write_text(TUNED + "\n")
        launch = f"tuned.cl variant --device {device} --size 48 --json zeros:48"
        tune = f"tune {launch} 0 --store tuning.json"
        variants = "--block 6 --block 12 -D UNROLL=2,3"
        best = json.loads(run(self.released, folder, f"{tune} {variants}"))["best"]
        expected = [1000 * int(best["defines"]["UNROLL"]) + best["block"][0]] * 48

        def applied() -> object:
            report = run(self.today, folder, f"run {launch} 1 --tuned tuning.json")
            return json.loads(report)["outputs"][0]["values"]

        as_stored = applied()
        run(self.today, folder, f"{tune} --label other --block 4 --block 8 -D UNROLL=5")
        found = [as_stored, applied()]
        return None if found == [expected, expected] else f"{best} ran as {found}"


def checks(commands: Commands, devices: list[str]) -> Iterator[tuple[str, Check]]:
    gpus = [device for device in devices if device.startswith("cuda")]
    with_cpp = [device for device in devices if not device.startswith("opencl")]
    for source, saving, running in [("move.cl", devices, devices), ("move.cu", gpus, with_cpp)]:
        for target in ["--arch sm_90", *(f"--device {device}" for device in saving)]:
            name, program = f"{source} saved with {target}", commands.save(source, target)
            for device in running:
                yield f"{name}, on {device}", partial(commands.runs, program, device)
    for device in devices:
        yield f"a winner for {device}", partial(commands.applies_winner, device)


def complaint(check: Check) -> str | None:
    try:
        return check()
    except Broken as error:
        return str(error)


def still_runs(released: str, today: str, devices: list[str]) -> bool:
    """Whether today's command runs all that the released one stores on these devices."""
    with tempfile.TemporaryDirectory() as scratch:
        found = checks(Commands(released, today, Path(scratch)), devices)
        return passes("stored files", [(name, partial(complaint, it)) for name, it in found])


def main() -> int:
    def program(name: str) -> str:
        return os.path.abspath(shutil.which(name) or name)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("released", type=program, help="the released command")
    parser.add_argument("devices", nargs="+", metavar="DEVICE", help="such as cuda:0 or host")
    parser.add_argument("--ucl", type=program, default=os.environ.get("UCL_BIN", "ucl"))
    options = parser.parse_args()
    return int(not still_runs(options.released, options.ucl, options.devices))


if __name__ == "__main__":
    sys.exit(main())
