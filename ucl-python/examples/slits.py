"""A wave passes two slits, and interferes with itself. Run it with the picture's file name."""

import sys
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import ucl

SOURCE = """
// One leapfrog step. `before` becomes the next field. `keep` is 0 in walls, and below 1 in the
// sponge that swallows waves at the edges.
__kernel void step(uint width, uint height, float drive, __global const float *keep,
                   __global const float *now, __global float *before, __global float *energy)
{
    size_t x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x == 0 || y == 0 || x >= width - 1 || y >= height - 1)
        return;
    float curve = now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4 * now[i];
    float next = keep[i] > 0 ? now[i] + keep[i] * (now[i] - before[i] + SPEED * SPEED * curve) : 0;
    before[i] = next + (x == SPONGE ? drive : 0);
    energy[i] += next * next;
}
"""
WIDTH, HEIGHT, SPONGE, WALL = 400, 400, 40, 60
SPEED, WAVELENGTH, SPACING, STEPS = 0.5, 12, 48, 1400


def walls() -> Any:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    depth = np.maximum(SPONGE - np.minimum.reduce([x, y, WIDTH - 1 - x, HEIGHT - 1 - y]), 0)
    is_slit = abs(abs(y - HEIGHT // 2) - SPACING // 2) <= 2
    return np.where((x == WALL) & ~is_slit, 0, 1 - 0.2 * (depth / SPONGE) ** 2)


def simulate() -> tuple[ucl.Array, ucl.Array]:
    """The last field, and the sum of its squares over all steps."""
    step = ucl.Program(SOURCE, defines={"SPEED": np.float32(SPEED), "SPONGE": SPONGE}).step
    keep = ucl.asarray(walls(), np.float32)
    now, before, energy = (ucl.zeros(keep.shape, np.float32) for _ in range(3))
    with ucl.Timer() as timer:
        for drive in np.sin(2 * np.pi * SPEED / WAVELENGTH * np.arange(STEPS)):
            step(WIDTH, HEIGHT, drive, keep, now, before, energy, cover=(WIDTH, HEIGHT))
            now, before = before, now
    print(f"{STEPS} steps took {timer.seconds:.3f} s on {step.device.id}")
    return now, energy


def main(picture: str = "slits.png") -> None:
    field, energy = simulate()
    screen = WIDTH - SPONGE - 1
    brightness, places = energy.numpy()[:, screen], np.arange(HEIGHT) - HEIGHT // 2
    # The first fringe lies where the paths from the two slits differ by one wavelength.
    paths = [np.hypot(screen - WALL, places + side * SPACING / 2) for side in (1, -1)]
    expected = places[np.argmin(abs(paths[0] - paths[1] - WAVELENGTH))]
    found = places[np.argmax(np.where(places > 0.6 * expected, brightness, 0))]
    print(f"the first fringe is at {found}; theory puts it at {expected}")

    _, (left, right) = plt.subplots(1, 2, figsize=(7, 4), width_ratios=[3, 1], sharey=True)
    limit = ucl.algo.max(field) / 8
    left.imshow(field, cmap="RdBu", vmin=-limit, vmax=limit, extent=(0, WIDTH, *places[[-1, 0]]))
    left.set(title="The wave", xlabel="x", ylabel="y")
    right.plot(brightness / brightness.max(), places)
    right.hlines([-expected, expected], 0, 1, linestyles=":", colors="gray", label="theory")
    right.set(title="At the right edge", xlabel="intensity")
    right.legend(loc="lower right")
    plt.savefig(picture, dpi=80, bbox_inches="tight")


if __name__ == "__main__":
    main(*sys.argv[1:])
