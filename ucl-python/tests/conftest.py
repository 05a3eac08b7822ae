"""Each test runs on each device that UCL_TEST_DEVICES lists, or else on the host."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import ucl

KERNELS = Path(__file__).with_name("kernels.cl")
ROOT = KERNELS.parents[2]
EXAMPLE = re.compile(r"```python\n(.*?)```", re.DOTALL)
BLOCKS = EXAMPLE.findall((ROOT / "docs/python.md").read_text())
"""The manual's examples."""
LATE = 5_000_000
"""The steps that keep `add_late` busy for some hundredths of a second."""

Python = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture(
    scope="session",
    autouse=True,
    params=os.environ.get("UCL_TEST_DEVICES", "host").replace(",", " ").split(),
)
def device(request: pytest.FixtureRequest) -> ucl.Device:
    ucl.set_default_device(request.param)
    return ucl.default_device()


@pytest.fixture(scope="session")
def program(device: ucl.Device) -> ucl.Program:
    return ucl.Program.from_file(KERNELS)


@pytest.fixture
def python(device: ucl.Device) -> Python:
    """Runs code in a new process, which has `np`, `ucl` and `program` already."""

    def run(code: str, *launcher: str, **variables: str) -> subprocess.CompletedProcess[str]:
        start = f"import numpy as np, ucl\nprogram = ucl.Program.from_file({str(KERNELS)!r})\n"
        return subprocess.run(
            [*launcher, sys.executable, "-c", start + code],
            env=os.environ | {"UCL_DEVICE": device.id} | variables,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    return run


def only_on(backend: str) -> None:
    if ucl.default_device().backend != backend:
        pytest.skip(f"it needs the backend {backend}")
