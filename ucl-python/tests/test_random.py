"""Random numbers and the reproducible sum."""

import math

import numpy as np
import pytest

import ucl
from ucl import algo
from ucl.random import Generator

PUBLISHED = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
"""Philox's words for a key and a counter of zeros."""


def test_fills_give_the_published_words() -> None:
    assert Generator(0).integers(0, 2**32, 4, np.uint32).numpy().tolist() == PUBLISHED
    units = Generator(0).uniform(out=np.zeros((2, 2), np.float32))
    assert units.ravel().tolist() == [(word >> 8 | 1) / 2**24 for word in PUBLISHED]


def test_each_replay_draws_anew_and_the_state_restarts() -> None:
    generator, x, graph = Generator(7, 3), ucl.zeros(5001, np.float32), ucl.Graph()
    generator.normal(10, 2, out=x, queue=graph)
    graph.replay()
    first, restarted = x.numpy(), Generator(*generator.state.numpy())
    graph.replay()
    assert abs(first.mean() - 10) < 0.15 and abs(first.std() - 2) < 0.1
    assert abs(np.corrcoef(first, x.numpy())[0, 1]) < 0.07
    assert (restarted.normal(10, 2, 5001, np.float32).numpy() == x.numpy()).all()


def test_mistakes_are_refused() -> None:
    with pytest.raises(ucl.ArgumentError, match="does not fit `uint8`"):
        Generator(0).integers(0, 257, 4, np.uint8)
    with pytest.raises(ucl.ArgumentError, match="`size` or `out`"):
        Generator(0).uniform()
    with pytest.raises(ucl.ArgumentError, match="a seed"):
        Generator(-1)
    with pytest.raises(ucl.ArgumentError, match="72 integers"):
        algo.round_sum_words(np.zeros(72))


def test_the_reproducible_sum_is_fsums_for_any_split() -> None:
    random = np.random.default_rng(1)
    x = random.normal(size=30_000) * 10.0 ** random.integers(-20, 20, 30_000)
    assert algo.reproducible_sum(x) == algo.reproducible_sum(x[::-1].copy()) == math.fsum(x)
    words = algo.sum_words(x[:777]) + algo.sum_words(x[777:])
    assert algo.round_sum_words(words) == math.fsum(x)
    assert algo.Reduce("x", "x * x", "reproducible_sum")(x) == math.fsum(x * x)
