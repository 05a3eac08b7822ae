"""Runs LAMMPS's own benchmark inputs, at other sizes and lengths."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

INPUTS = {
    "lj": "in.lj",
    "eam": "in.eam",
    "rhodo": "in.rhodo",
    "sw": "POTENTIALS/in.sw",
    "tersoff": "POTENTIALS/in.tersoff",
}


class Failure(Exception):
    """A program ended with an error, or gave a wrong result."""


def execute(command: Sequence[str | Path], device: str, folder: Path, text: str = "") -> str:
    """What the command prints, with `text` as its input and ucl on that device."""
    environment = os.environ | {"UCL_DEVICE": device}
    done = subprocess.run(
        command,
        check=False,
        input=text,
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise Failure(f"exit status {done.returncode}\n{(done.stdout + done.stderr)[-3000:]}")
    return done.stdout


def simulate(
    command: Sequence[str | Path], device: str, folder: Path, name: str, cells: int, ending: str
) -> str:
    """Runs an input with `ending` in place of its `run`. A lattice has `cells` along each edge."""
    path = folder / "source" / "bench" / INPUTS[name]
    text = re.sub(r"(?m)^(region\s+box block).*", rf"\1{f' 0 {cells}' * 3}", path.read_text())
    text = re.sub(r"(?m)^run\s.*", lambda _: ending, text)
    return execute([*command, "-log", "none", "-nocite"], device, path.parent, text)
