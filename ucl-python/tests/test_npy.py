"""Checkpoints, which NumPy reads."""

import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import KERNELS, Python

import ucl


def test_numpy_reads_every_sort_of_value(tmp_path: Path) -> None:
    record = np.dtype([("größe", "i1"), ("at", "f8", (2,))], align=True)
    on_device: dict[str, Any] = {
        "grid": np.arange(24, dtype="f4").reshape(2, 3, 4),
        "flags": np.array([True, False]),
        "z": np.array(1 + 2j),
        "none": np.zeros((0, 3), "i2"),
        "records": np.array([(1, [2, 3])], record),
    }
    on_host: dict[str, Any] = {
        "path": "a run é",
        "step": 7,
        "turned": np.arange(6, dtype=">u2").reshape(2, 3).T,
        "day": np.datetime64("2020-02-29"),
        "empty": [],
    }
    path = tmp_path / "état 1"
    ucl.npy.savez(path, **{name: ucl.asarray(it) for name, it in on_device.items()}, **on_host)
    with np.load(path) as saved:
        assert saved.files == [*on_device, *on_host]
        for name, value in (on_device | on_host).items():
            np.testing.assert_array_equal(saved[name], np.asarray(value), strict=True)
    ucl.npy.save(tmp_path / "x.npy", ucl.asarray(on_device["grid"])[1])
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), on_device["grid"][1], strict=True)


def test_a_checkpoint_that_fails_leaves_the_old_one(tmp_path: Path, python: Python) -> None:
    path, x = tmp_path / "state.npz", ucl.zeros(4, np.int32)
    np.savez_compressed(path, step=0)
    ucl.npy.savez(path, step=1)
    with pytest.raises(ucl.ArgumentError, match="objects"):
        ucl.npy.savez(path, step=2, settings={"dt": 0.1})
    ucl.Program.from_file(KERNELS, checked=True).add_index(x, size=5)
    for _ in range(2):
        with pytest.raises(ucl.CheckError):
            ucl.npy.savez(path, step=2, x=x)
    with pytest.raises(ucl.FileError, match="will not replace"):
        ucl.npy.save(path, [1])
    assert list(tmp_path.iterdir()) == [path]
    killed = python(
        "import resource, signal\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))\n"
        f"ucl.npy.savez({str(path)!r}, step=2, x=ucl.zeros(9999))"
    )
    assert killed.returncode == -signal.SIGXFSZ
    with np.load(path) as saved:
        assert saved["step"] == 1
