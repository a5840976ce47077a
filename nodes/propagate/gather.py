"""Walks away from the target both ways, collecting the frames that show its holes."""

from dataclasses import dataclass

import numpy as np

from cleanplate.engine.contract.context import Context
from cleanplate.engine.values.mesh_flow import SUBJECT, MeshFlow
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import enlarge
from cleanplate.kernels.proxy import offered, warp_half
from cleanplate.kernels.solver.pyramid import build_pyramid
from cleanplate.kernels.solver.solve import realign
from cleanplate.kernels.tune import T
from cleanplate.nodes.analysis.chain import Chain
from cleanplate.nodes.analysis.proxy import grey_of
from cleanplate.nodes.propagate.schedule import is_allowed, source_frames
from cleanplate.nodes.propagate.settings import Steering
from cleanplate.nodes.propagate.source import Donor, Source
from cleanplate.nodes.propagate.target import Target, subject_share

SUBJECT_REACH = 24
"""A subject turns and deforms, so frames further away than this say little about it."""


@dataclass(frozen=True, eq=False)
class Gathered:
    sources: list[Source]
    own: Floats
    """Where the target is visible and belongs to the layer."""
    votes: Floats
    """The sources' weight for the subject being at each pixel, and their whole weight there."""


def gather(ctx: Context, target: Target, layer: int, steering: Steering) -> Gathered:
    is_subject = layer == SUBJECT
    X = lambda n, a, b=None: T(n + str(layer), b if layer and b is not None else a)
    share = subject_share(target.subject)
    own = target.visible * (share if is_subject else 1 - T("excl", 0.0) * share)
    grey = grey_of(target.picture)
    steady = own if is_subject else target.visible * (1 - T("aexcl", 1.0) * share)
    pyramid = build_pyramid(grey, steady, 3)
    if T("oracle", 0) and not layer:
        pyramid = T("oracle", 0)(ctx, target)
    reach = X("reach", SUBJECT_REACH) if is_subject else None
    visits = sorted(
        (abs(frame - ctx.frame), direction, frame, fade)
        for direction in (-1, 1)
        for frame, fade in source_frames(ctx.frame, direction, ctx.shot, steering, reach)
    )
    chains = {direction: Chain(ctx, target.crop, layer) for direction in (-1, 1)}
    hole = target.hole * (np.minimum(target.subject * X("near", 8), 1) if is_subject else 1)
    wanted, area = dict.fromkeys(chains, hole), float(hole.sum())
    sources, votes = [], np.zeros((2, *own.shape), np.float32)
    canvas = np.zeros((4, *own.shape), np.float32)
    filled, inner = target.picture, np.zeros_like(own)
    for _, direction, frame, fade in visits:
        if not (chain := chains.get(direction)):
            continue
        before = chain.frame
        if not chain.advance(frame):
            del chains[direction]
            frame, fade = chain.frame, 1.0
        flow: MeshFlow = ctx.fetch("flow", frame)
        if frame == before or flow.damaged or not is_allowed(frame, steering):
            continue
        donor = Donor.plate(ctx, frame)
        gain = offered(donor.proxy.packed, chain.mesh, wanted[direction])
        if (
            gain <= X("minneed", 0.004) * area
            and gain <= X("minrest", 0.3) * wanted[direction].sum()
        ):
            continue
        chain.mesh, _ = realign(
            pyramid,
            ctx.fetch("pyramid", frame),
            chain.mesh,
            steering.effort.steps,
            X("rstiff", 0.6),
        )
        source = Source.warped(donor, chain.mesh, target)
        theirs = subject_share(warp_half(flow.subject, chain.mesh, own.shape))
        known = (
            target.visible * np.maximum(share, theirs)
            if is_subject
            else own + T("cerr", 0.0) * inner
        )
        lit = known if is_subject else (steady + T("clit", 0.5) * inner) * (1 - theirs)
        error = source.match(
            filled, known, steering.relight and X("relight", 1), X("doubt", 1e-5, 0.002), lit
        )
        variance = (error + X("floor", 0.012) ** 2) * abs(frame - ctx.frame) ** X("kp", 0.4, 0.7)
        source.weight *= enlarge(fade * (1e-3 / variance) ** X("pow", 2.0, 1.5), own.shape, 4)[0]
        belongs = theirs if is_subject else 1 - T("sexcl", 0.9) * theirs
        if is_subject:
            votes[1] += source.weight
            votes[0] += source.weight * theirs
        source.weight *= belongs
        sources.append(source)
        wanted[direction] = wanted[direction] * (
            1 - X("sat", 0.6) * source.clear * (1 if is_subject else belongs)
        )
        if (
            wanted[direction].sum() < steering.effort.enough * area
            and not (wanted[direction] * wanted[-direction]).max() == 1
        ):
            chains.pop(direction, None)
        if X("canvas", 1, 0) and len(sources) % X("every", 2) == 0:
            # Later sources are aligned to what the hole holds so far, so that they leave no seam.
            for s in sources[-X("every", 2) :]:
                canvas[:3] += s.picture * s.weight
                canvas[3] += s.weight
            inner = (1 - target.visible) * (canvas[3] > T("cmin", 0.0))
            filled = np.where(inner > 0, canvas[:3] / np.maximum(canvas[3], 1e-20), target.picture)
            pyramid = build_pyramid(grey_of(filled), steady + inner, 3)
    return Gathered(sources, own, votes)
