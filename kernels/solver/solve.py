"""Coarse-to-fine solving: from nothing, or from a mesh that is nearly right."""

from collections.abc import Sequence

import numpy as np

from cleanplate.kernels.arrays import replayed, zeros
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import mesh_shape
from cleanplate.kernels.planes import resample, spread
from cleanplate.kernels.solver.camera import fit_camera
from cleanplate.kernels.solver.equations import MATCH, SUPPORT, XX, YY, photometric_equations
from cleanplate.kernels.solver.pyramid import Pyramid
from cleanplate.kernels.solver.relax import relax
from cleanplate.kernels.solver.search import adopt_neighbours, search_vertices


def evidence(equations: Floats) -> Floats:
    """How far each vertex can be believed, from 0 to 1: it is seen, textured and matches."""
    texture = equations[XX] + equations[YY]
    strength: Floats = texture / (texture + 0.3) * np.square(equations[MATCH])
    return strength * np.minimum(2 * equations[SUPPORT], 1)


def _finer(lit_mesh: Floats, target: Floats) -> Floats:
    finer = resample(lit_mesh, mesh_shape(target.shape), 0.5)
    finer[:2] *= 2
    return finer


def mesh_at(mesh: Floats, level: int, picture: tuple[int, ...]) -> Floats:
    """The mesh for a level of the pyramid, whose picture has this shape."""
    return resample(mesh, mesh_shape(picture), 2**level) / 2**level if level else mesh


def _step(
    target: Floats, source: Floats, lit_mesh: Floats, prior: Floats, stiffness: float, tear: float
) -> Floats:
    equations = photometric_equations(target, source, lit_mesh)
    lit_mesh[:2] = prior + relax(equations, lit_mesh[:2] - prior, stiffness, tear)
    return equations


def estimate(
    target: Pyramid, source: Pyramid, shift: tuple[int, int], steps: Sequence[int]
) -> tuple[Floats, Floats]:
    """The dominant motion from target to source, and its evidence.

    It starts from a shift of the coarsest level. `steps` is by level, finest first.
    """
    lit = zeros((3, *mesh_shape(target[-1].shape)), target[-1])
    lit[0], lit[1] = shift
    camera = lit[:2]
    for level in reversed(range(len(target))):
        lit, belief = _solve_level(target[level], source[level], lit, camera, steps[level])
        if level:
            camera = fit_camera(lit[:2], belief, (1.0, 0.5, 0.3))
    return lit[:2], belief


@replayed
def _solve_level(
    target: Floats, source: Floats, start: Floats, camera: Floats, steps: int
) -> tuple[Floats, Floats]:
    """`start` and `camera` are meshes of this level, or of the one above."""
    if start.shape[1:] == mesh_shape(target.shape):
        lit = start.copy()
    else:
        lit, camera = _finer(start, target), _finer(camera, target)
    for step in range(steps):
        if step < 2:
            lit[:2] = adopt_neighbours(target, source, lit[:2])
        equations = _step(target, source, lit, camera, stiffness=0.6, tear=0.1)
    return lit, evidence(equations)


@replayed
def estimate_rest(target: Pyramid, source: Pyramid, steps: Sequence[int]) -> tuple[Floats, Floats]:
    """As `estimate`, for a target that shows only scattered subjects with motions of their own."""
    coarsest = min(len(target) - 1, 2)
    found, belief = search_vertices(target[coarsest], source[coarsest], 7)
    lit = zeros((3, *belief.shape), belief)
    lit[:2] = spread(found, belief, 3.0)
    for level in range(coarsest, -1, -1):
        pair = target[level], source[level]
        if level < coarsest:
            lit = _finer(lit, pair[0])
        for _ in range(steps[level]):
            lit[:2] = adopt_neighbours(*pair, lit[:2])
            equations = _step(*pair, lit, np.zeros_like(lit[:2]), stiffness=0.3, tear=0.3)
    return lit[:2], evidence(equations)


@replayed
def realign(
    target: Pyramid, source: Pyramid, mesh: Floats, steps: Sequence[int], stiffness: float
) -> tuple[Floats, Floats]:
    """As `estimate`, from a mesh that is nearly right. The correction is smooth."""
    coarsest = min(len(target), len(source), len(steps)) - 1
    correction = zeros((3, *mesh_shape(target[coarsest].shape)), mesh)
    for level in range(coarsest, -1, -1):
        if level < coarsest:
            correction = _finer(correction, target[level])
        prior = mesh_at(mesh, level, target[level].shape)
        correction[:2] += prior
        for _ in range(steps[level]):
            equations = _step(target[level], source[level], correction, prior, stiffness, 1.0)
        correction[:2] -= prior
    return mesh + correction[:2], evidence(equations)
