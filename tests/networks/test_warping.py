import numpy as np
import torch

from cleanplate.kernels import mesh as kernels
from cleanplate.networks.movie.warping import dense, finer, spread, warp


def test_torch_warps_as_the_kernels_do():
    rng = np.random.default_rng(0)
    planes, mesh = rng.random((2, 24, 32), np.float32), rng.random((2, 4, 5), np.float32) * 4 - 2
    ours = warp(torch.from_numpy(planes)[None], torch.from_numpy(mesh)[None], kernels.CELL)[0]
    inner = np.s_[:, 3:-3, 3:-3]
    np.testing.assert_allclose(ours[inner], kernels.warp(planes, mesh, (24, 32))[inner], atol=1e-4)


def test_a_finer_mesh_is_the_same_motion():
    mesh = torch.randn(1, 2, 3, 4)
    torch.testing.assert_close(dense(finer(mesh), 4), 2 * dense(mesh, 8))


def test_spreading_keeps_what_is_trusted_and_ignores_the_rest():
    values, weight = torch.full((1, 1, 16, 16), 3.0), torch.ones(1, 1, 16, 16)
    values[..., 2:14, 2:], weight[..., 2:14, 2:] = 1000, 0
    torch.testing.assert_close(spread(values, weight, 2), weight * 0 + 3, atol=1e-3, rtol=0)
