"""The graph behind `cleanplate remove`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from cleanplate.api.graph import Graph
from cleanplate.engine.errors import GraphError
from cleanplate.engine.graph.variables import literal

File = Path | str
Quality = Literal["draft", "normal", "best"]

_ANALYSIS_SIZES = {"draft": 240, "best": 960}


def remove_graph(
    plate: File,
    masks: Sequence[File] | File,
    output: File,
    *,
    holdouts: Sequence[File] | File = (),
    mask_channel: str | None = None,
    holdout_channel: str | None = None,
    colour_space: str | None = None,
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

    `clean_plates` are frames with their paint. `patch`, `provenance`, `vectors` and `stmap` are
    where to write those outputs. `weights` are those of VRNInpaint or Polish, whichever runs.
    """
    graph = Graph()
    source = graph.add("plate", "Reader", **_given(path=Path(plate), colour_space=colour_space))
    inputs = {
        "source": source,
        "mask": _matte(graph, "mask", masks, channel=mask_channel, grow=grow),
        "holdout": _matte(graph, "holdout", holdouts, channel=holdout_channel),
        "surface": _matte(graph, "surface", surface),
    }

    def analyse(name: str, kind: str, more: Mapping[str, Any], **parameters: Any) -> str:
        size = _ANALYSIS_SIZES.get(quality or "")
        return graph.add(name, kind, {**inputs, **more}, **_given(analysis_size=size, **parameters))

    def write(name: str, image: str, path: File) -> None:
        graph.add(name, "Writer", {"source": image}, path=Path(path))

    cuts = None if cuts is None else list(cuts)
    visible = analyse("visible", "MeshFlowEstimate", {}, quality=quality, cuts=cuts)
    motion = {"flow": analyse("motion", "MeshFlowComplete", {"flow": visible})}
    paint = [
        graph.add(f"paint{number}", "Reader", path=Path(path))
        for number, (_, path) in enumerate(clean_plates, 1)
    ]
    edge = {"matte_mode": matte_mode, "feather": feather}
    trained = _given(weights=weights and Path(weights))
    carrying = _given(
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


def _matte(graph: Graph, name: str, paths: Sequence[File] | File, **parameters: Any) -> str | None:
    readers = [
        graph.add(f"{name}{number}", "Reader", path=Path(path))
        for number, path in enumerate([paths] if isinstance(paths, Path | str) else paths, 1)
    ]
    return (
        graph.add(name, "Matte", {"mattes": readers}, **_given(**parameters)) if readers else None
    )


def _given(**parameters: Any) -> dict[str, Any]:
    return {name: literal(value) for name, value in parameters.items() if value is not None}
