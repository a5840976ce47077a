"""The graph behind `cleanplate remove`."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from cleanplate.api.graph import Graph
from cleanplate.api.mattes import add_matte, add_shadows, add_shapes, add_tracks
from cleanplate.api.parameters import File, Missing, given
from cleanplate.api.track import Tracker, TrackKeys
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.names import unknown

Quality = Literal["draft", "normal", "best"]

_ANALYSIS_SIZES = {"draft": 240, "best": 960}


def remove_graph(
    plate: File,
    masks: Sequence[File] | File,
    output: File,
    *,
    holdouts: Sequence[File] | File = (),
    keys: TrackKeys = (),
    holdout_keys: TrackKeys = (),
    tracker: Tracker | None = None,
    model: File | None = None,
    boxes: Sequence[str] | str = (),
    wires: Sequence[str] | str = (),
    wire_width: float | None = None,
    mask_channel: str | None = None,
    invert_masks: bool = False,
    holdout_channel: str | None = None,
    colour_space: str | None = None,
    missing: Missing | None = None,
    missing_mattes: Missing | None = None,
    shadows: bool = False,
    grow: float | None = None,
    feather: float | None = None,
    matte_mode: Literal["replace", "mix"] | None = None,
    channels: Sequence[str] | None = None,
    method: Literal["mesh", "vrn"] = "mesh",
    polish: bool = False,
    weights: File | None = None,
    quality: Quality | None = None,
    cuts: Sequence[int] | None = None,
    source_frames: str | None = None,
    reach: int | None = None,
    surface: Sequence[File] | File = (),
    relight: bool = True,
    regrain: bool = True,
    clean_plates: Sequence[tuple[int, File]] = (),
    patch: File | None = None,
    provenance: File | None = None,
    vectors: File | None = None,
    stmap: File | None = None,
    stmap_frame: int | None = None,
) -> Graph:
    """Removes what the masks cover from the plate. An option left at None is the node's default.

    `masks` may be empty if there are `keys` to track from, or `boxes` or `wires`, which are text
    as on the command line.
    `clean_plates` are frames with their paint. `patch`, `provenance`, `vectors` and `stmap` are
    where to write those outputs. `weights` are those of VRNInpaint or Polish, whichever runs.
    """
    if method not in ("mesh", "vrn"):
        raise GraphError(unknown("method", method, ("mesh", "vrn")))
    if stmap_frame is not None and not stmap:
        raise GraphError("a frame for the STMaps is given, but no path to write them to")
    graph = Graph()
    plate = Path(plate)
    source = graph.add(
        "plate", "Reader", **given(path=plate, colour_space=colour_space, missing=missing)
    )
    cuts = None if cuts is None else list(cuts)
    tracked, held = add_tracks(
        graph, source, (keys, holdout_keys), (mask_channel, holdout_channel), tracker, model, cuts
    )
    drawn = add_shapes(graph, source, "box", boxes)
    drawn += add_shapes(graph, source, "wire", wires, wire_width)
    if not (masks or tracked or drawn):
        raise GraphError("there is nothing to remove; give a mask, a key, a box or a wire")
    matte = partial(add_matte, graph, missing=missing_mattes)
    inputs = {
        "source": source,
        "mask": matte(
            "mask", masks, tracked + drawn, invert_masks, channel=mask_channel, grow=grow
        ),
        "holdout": matte("holdout", holdouts, held, channel=holdout_channel),
        "surface": matte("surface", surface),
    }

    if shadows:
        inputs["mask"] = add_shadows(graph, inputs, cuts)

    def analyse(name: str, kind: str, more: Mapping[str, Any], **parameters: Any) -> str:
        size = _ANALYSIS_SIZES.get(quality or "")
        return graph.add(name, kind, {**inputs, **more}, **given(analysis_size=size, **parameters))

    def write(name: str, image: str, path: File) -> None:
        graph.add(name, "Writer", {"source": image}, path=Path(path))

    visible = analyse("visible", "MeshFlowEstimate", {}, quality=quality, cuts=cuts)
    motion = {"flow": analyse("motion", "MeshFlowComplete", {"flow": visible})}
    paint = []
    for number, path in enumerate((Path(path) for _, path in clean_plates), 1):
        # In another format it was exported, and says so or is judged by Propagate.
        space = colour_space if path.suffix.lower() == plate.suffix.lower() else None
        paint.append(graph.add(f"paint{number}", "Reader", **given(path=path, colour_space=space)))
    edge = {"matte_mode": matte_mode, "feather": feather}
    trained = given(weights=weights and Path(weights))
    carrying = given(
        channels=list(channels or ()) or None,
        reach=reach,
        source_frames=source_frames,
        relight=None if relight else False,
        clean_plate_frames=[frame for frame, _ in clean_plates] or None,
        candidates=polish or None,
    )
    if method == "vrn":
        if carrying:
            names = {"candidates": "polish", "clean_plate_frames": "clean plates"}
            unused = ", ".join(names.get(name, name) for name in carrying)
            raise GraphError(f"the method vrn does not take {unused}")
        fill = analyse("fill", "VRNInpaint", motion, **edge, **trained)
    else:
        sources = {**motion, "clean_plates": paint or None}
        fill = analyse("fill", "Propagate", sources, quality=quality, **edge, **carrying)
        if polish:
            fill = graph.add("polish", "Polish", {"fill": fill}, **trained)
        elif weights:
            raise GraphError("weights are for polish or for the method vrn, and neither is on")
    if regrain:
        fill = analyse("grain", "Regrain", {**motion, "fill": fill})
    write("out", fill, output)
    if patch:
        write("patch_out", graph.add("patch", "Patch", {"fill": fill}), patch)
    if provenance:
        write("provenance_out", graph.add("provenance", "Provenance", {"fill": fill}), provenance)
    if vectors:
        layers = graph.add("vectors", "MotionVectors", {"source": source, **motion})
        write("vectors_out", layers, vectors)
    if stmap:
        write("stmap_out", analyse("stmap", "STMap", motion, reference=stmap_frame), stmap)
    return graph
