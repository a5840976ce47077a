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
    pyramid = build_pyramid(grey, own, 3)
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
    canvas = np.zeros((2, *own.shape), np.float32)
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
        chain.mesh = realign(
            pyramid,
            ctx.fetch("pyramid", frame),
            chain.mesh,
            steering.effort.steps,
            X("rstiff", 0.6),
            X("rtear", 1.0),
        )
        source = Source.warped(donor, chain.mesh, target)
        theirs = subject_share(warp_half(flow.subject, chain.mesh, own.shape))
        known = target.visible * np.maximum(share, theirs) if is_subject else own
        error = source.match(
            target.picture, known, steering.relight and X("relight", 1), X("doubt", 1e-5, 0.002)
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
                canvas[0] += grey_of(s.picture) * s.weight
                canvas[1] += s.weight
            filled = np.where(own > 0.5, grey, canvas[0] / np.maximum(canvas[1], 1e-20))
            pyramid = build_pyramid(filled, np.maximum(own, canvas[1] > 0), 3)
    return Gathered(sources, own, votes)
