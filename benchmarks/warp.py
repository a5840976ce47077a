"""The mesh warp at 1080p, beside a dense map and `cv2.remap` with the same filter."""

import os
import timeit

import cv2
import numpy as np

from cleanplate.kernels.cubic import add_warped
from cleanplate.kernels.mesh import CELL, mesh_shape
from cleanplate.kernels.proxy import pack
from cleanplate.kernels.threads import Pool

HEIGHT, WIDTH, FACTOR = 1080, 1920, 4
PROXY = HEIGHT // FACTOR, WIDTH // FACTOR

random = np.random.default_rng(0)
pixels = cv2.GaussianBlur(random.random((HEIGHT, WIDTH, 3), np.float32), (0, 0), 1)
mesh = random.normal(1.5, 0.3, (2, *mesh_shape(PROXY))).astype(np.float32)
ones = np.ones(PROXY, np.float32)
packed = pack(np.stack([ones] * 3), ones, ones > 0)
lit_mesh = np.concatenate([mesh, np.ones((3, *mesh.shape[1:]), np.float32)])
sums = np.zeros((HEIGHT, WIDTH, 4), np.float32)
grid = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)


def ours():
    whole = np.s_[0:HEIGHT, 0:WIDTH]
    add_warped(sums, (0, 0), whole, pixels, (0, 0), lit_mesh, ones, packed, FACTOR)
    return sums


def remap():
    cell = CELL * FACTOR
    dense = cv2.resize(np.dstack(mesh) * FACTOR, None, fx=cell, fy=cell)
    places = dense[cell // 2 :, cell // 2 :][:HEIGHT, :WIDTH] + grid
    return cv2.remap(pixels, places, None, cv2.INTER_CUBIC)


def main():
    inner = np.s_[20:-20, 20:-20, :3]
    print(f"mean difference {np.abs(ours()[inner] - remap()[inner]).mean():.5f}")
    for warp in (ours, remap):
        print(f"{warp.__name__:6}{min(timeit.repeat(warp, number=1, repeat=20)) * 1e3:6.1f} ms")


if __name__ == "__main__":
    Pool(len(os.sched_getaffinity(0))).submit(main).result()
