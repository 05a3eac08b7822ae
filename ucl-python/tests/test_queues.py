"""Queues, events, timers and graphs."""

import numpy as np
import pytest
from conftest import LATE

import ucl


def test_work_on_two_queues_is_ordered_by_its_arrays(program: ucl.Program) -> None:
    first, second, x = ucl.Queue(), ucl.Queue(), ucl.zeros(1, np.float32)
    program.add_late(x, LATE, size=1, queue=first)
    program.saxpy(10, x, x, 1, size=1, queue=second)
    assert x.numpy().tolist() == [11]


def test_an_event_follows_the_work_before_it(program: ucl.Program, device: ucl.Device) -> None:
    timed, other, x = device.queue(timed=True), device.queue(), ucl.zeros(1, np.float32)
    start = timed.record()
    program.add_late(x, LATE, size=1, queue=timed)
    end = timed.record()
    other.wait_for(end)
    other.record().wait()
    assert end.is_done() and end.elapsed_since(start) > 0
    with pytest.raises(ucl.InvalidError, match=r"queue\(timed=True\)"):
        other.record().elapsed_since(start)


def test_a_timer_adds_up_its_blocks(program: ucl.Program) -> None:
    timer, x = ucl.Timer(), ucl.zeros(1, np.float32)
    totals = [timer.seconds]
    for _ in range(2):
        with timer:
            program.add_late(x, LATE, size=1)
        totals.append(timer.seconds)
    # Each step has six operations that wait for each other, and no clock is that fast.
    assert totals[0] == 0 and np.diff(totals).min() > LATE * 1e-10


def test_a_graph_replays_and_follows_changes(program: ucl.Program) -> None:
    graph, x, y = ucl.Graph(), ucl.zeros(3, np.float32), ucl.zeros(3, np.float32)
    total, fetched = ucl.zeros(1, np.float32), ucl.zeros(3, np.float32, memory="pinned")
    x.fill(1, queue=graph)
    node = program.saxpy(2, x, y, 3, size=3, queue=graph)
    ucl.algo.sum(y, out=total, queue=graph)
    fetched.set(y, queue=graph)
    assert y.numpy().tolist() == [0, 0, 0]
    graph.replay()
    node.set_arg("a", 10)
    node.set_shape(size=2)
    ucl.Queue().replay(graph)
    assert (fetched.numpy().tolist(), total[0]) == ([12, 12, 2], 26)
    with pytest.raises(ucl.ArgumentError, match="`n`.*cannot hold -1"):
        node.set_arg(3, -1)
    with pytest.raises(ucl.ArgumentError, match="a graph cannot keep"):
        program.saxpy(2, np.ones(3, np.float32), y, 3, size=3, queue=graph)
