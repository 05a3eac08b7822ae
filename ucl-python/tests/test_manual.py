"""The examples of the README, of docs/python.md, of the docstrings and of `examples`."""

import doctest
import os
import re
import runpy
from pathlib import Path

import pytest
from conftest import BLOCKS, EXAMPLE, ROOT, only_on

import ucl


def test_the_readmes_example_runs(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(ROOT)
    (block,) = EXAMPLE.findall((ROOT / "README.md").read_text())
    exec(block, {})  # noqa: S102
    assert capsys.readouterr().out == "[12. 24. 36.]\n"


@pytest.mark.parametrize("needs", [None, "cupy"])
def test_the_pages_examples_run(
    needs: str | None, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """Each goes on from those before it. `test_process.py` runs the one for MPI."""
    if needs:
        only_on("cuda")
        pytest.importorskip(needs)
    os.symlink(ROOT / "kernels", tmp_path / "kernels")
    monkeypatch.chdir(tmp_path)
    names: dict[str, object] = {}
    for block in BLOCKS:
        if "mpi4py" not in block and (needs or "cupy" not in block):
            exec(block, names)  # noqa: S102


def test_the_docstrings_examples_run() -> None:
    for module in (ucl, ucl.algo, ucl.fft, ucl.npy, ucl.random):
        failed, attempted = doctest.testmod(module)
        assert attempted and not failed


def test_the_slits_fringe_is_where_theory_puts_it(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    pytest.importorskip("matplotlib").use("agg")
    runpy.run_path(str(ROOT / "ucl-python/examples/slits.py"))["main"](str(tmp_path / "slits.png"))
    found, expected = map(int, re.findall(r" at (\d+)", capsys.readouterr().out))
    assert abs(found - expected) <= 4 and (tmp_path / "slits.png").stat().st_size > 10_000
