"""Threads, signals, `fork`, exit and MPI."""

import importlib.util
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import BLOCKS, LATE, Python, only_on

import ucl

# Only a thread that gets the GIL during the wait can send the signal.
INTERRUPTED = """
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
x, queue = ucl.zeros(1, np.float32), ucl.default_device().default_queue
large = np.ones(1 << 22, np.float32)
program.add_late(x, 1, size=1), ucl.algo.sum(x)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
program.add_late(x, 10**11, size=1)
"""


@pytest.mark.parametrize(
    ("wait", "check"),
    [
        ("x.numpy()", "0"),
        ("queue.finish()", "0"),
        ("queue.record().wait()", "0"),
        ("ucl.algo.sum(x)", "0"),
        ("ucl.asarray(large)", "0"),
        ("while True: program.add_late(x, 1, size=1)", "0"),
        ("", "1"),
    ],
)
def test_ctrl_c_ends_a_wait_and_the_process(python: Python, wait: str, check: str) -> None:
    done = python(INTERRUPTED + wait, UCL_CHECK=check)
    assert (done.returncode, done.stderr.split()[-1:]) == (-signal.SIGINT, ["KeyboardInterrupt"])


def test_work_goes_on_after_an_interrupt(python: Python) -> None:
    done = python(f"""
import signal
x = ucl.zeros(1, np.float32)
program.add_late(x, {10 * LATE}, size=1)
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    x.numpy(), signal.pause()
except KeyboardInterrupt:
    print(x.numpy())""")
    assert (done.stdout, done.stderr) == ("[1.]\n", "")


def test_threads_share_kernels_and_arrays(program: ucl.Program) -> None:
    ones, total = ucl.asarray(np.ones(4, np.float32)), ucl.zeros(4, np.float32)

    def work(index: int) -> float:
        queue, own = ucl.Queue() if index % 2 else None, ucl.zeros(4, np.float32)
        for _ in range(300):
            program.saxpy(index, ones, own, 4, size=4, queue=queue)
            program.saxpy(1, ones, total, 4, size=4, queue=queue)
        return float(own[3])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [0, 300, 600, 900]
    assert total.numpy().tolist() == [1200] * 4


def test_a_forked_child_gets_an_error_and_harms_nothing(python: Python) -> None:
    done = python(
        f"""
import os, sys
x = ucl.zeros(1, np.float32)
program.add_late(x, {LATE}, size=1)
if os.fork() == 0:
    for call in (x.numpy, lambda: ucl.zeros(1), lambda: program.add_late(x, 1, size=1)):
        try:
            call()
        except ucl.UnsupportedError as error:
            print("forked" in str(error) and "spawn" in str(error))
    del x, program
    sys.exit()
print(os.wait()[1], x.numpy())""",
        PYTHONWARNINGS="ignore",
    )
    assert (done.stdout, done.stderr) == ("True\nTrue\nTrue\n0 [1.]\n", "")


def test_workers_that_are_spawned_take_kernels_and_arrays(python: Python) -> None:
    done = python("""
import functools, multiprocessing
x = ucl.asarray([1, 2], np.int32)
with multiprocessing.get_context("spawn").Pool(1) as pool:
    pool.apply(functools.partial(program.add_index, size=2), (x,))
    print(pool.apply(ucl.algo.inclusive_sum, (x,)))""")
    assert (done.stdout, done.stderr) == ("[1 3]\n", "")


def test_pending_work_ends_before_the_process(python: Python) -> None:
    done = python(f"""
say = ucl.Program(r'__kernel void say(__global float *x) {{ printf("%d\\n", (int)*x); }}').say
x, queue = ucl.zeros(1, np.float32), ucl.Queue()
program.add_late(x, {LATE}, size=1)
say(x, size=1, queue=queue)
del queue""")
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n", "")


def test_a_failure_that_nothing_waited_for_is_told_at_exit(python: Python) -> None:
    done = python("ucl.algo.inclusive_sum(ucl.asarray([200, 100], np.uint8))")
    assert done.returncode == 0 and done.stderr.count("does not fit") == 1


def test_mpi_ranks_exchange_arrays(python: Python) -> None:
    pytest.importorskip("mpi4py")
    if not shutil.which("mpirun"):
        pytest.skip("there is no mpirun")
    code = next(block for block in BLOCKS if "mpi4py" in block) + "if comm.rank: print(mine)"
    launcher = ["mpirun", "-n", "2", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]
    # A look at OpenCL's devices by mpirun can hide some of them from its ranks.
    done = python(code, *launcher, HWLOC_COMPONENTS="-opencl")
    assert done.stdout == "[2. 1.]\n", done.stderr


def test_the_extra_compiler_serves_where_there_is_no_other(python: Python, tmp_path: Path) -> None:
    only_on("host")
    if not importlib.util.find_spec("ziglang"):
        pytest.skip("the extra `compiler` is not installed")
    code = """
x = np.array([1, 2], np.int32)
program.reverse(x, ucl.Local(2), None, size=2, block=2)
text = "__kernel void k(__global int *x) { x[0] = round(x[0] * exp((float)x[1])); }"
built = ucl.Program(text, debug=True, options="-Werror")
built.k(x, size=1)
print(x, repr(built.log))"""
    bare = {"PATH": str(tmp_path), "CXX": "", "UCL_CACHE_DIR": str(tmp_path)}
    done = python(code, **bare)
    assert done.stdout == "[5 1] ''\n", done.stderr


def test_the_import_starts_no_driver_and_so_allows_a_fork() -> None:
    code = "import os, ucl\nif os.fork() == 0: print(ucl.zeros(1, device='host'))\nelse: os.wait()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.stdout == "[0.]\n", done.stderr
