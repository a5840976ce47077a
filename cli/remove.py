"""`cleanplate remove`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from cleanplate.cli.options import CUTS, KEY, MODEL, Missing, parse_cuts
from cleanplate.cli.rendering import renders

if TYPE_CHECKING:
    from cleanplate.api import Graph


def _matte(description: str, **settings: Any) -> Any:
    return Option(help=description, rich_help_panel="Mattes", **settings)


def _track(**settings: Any) -> Any:
    return Option(rich_help_panel="Tracking", **settings)


def _steer(description: str, **settings: Any) -> Any:
    return Option(help=description, rich_help_panel="Steering", **settings)


def _also(description: str, **settings: Any) -> Any:
    return Option(help=description, rich_help_panel="More outputs", **settings)


@renders
def remove(
    plate: Annotated[Path, Argument(help="The shot, such as plate.####.exr.")],
    output: Annotated[Path, Option(help="Where to write, such as clean.####.exr.")],
    quality: Annotated[
        Literal["draft", "normal", "best"] | None,
        Option(help="Time against accuracy.", show_default="normal"),
    ] = None,
    method: Annotated[
        Literal["mesh", "vrn"],
        Option(help="Carry pixels along the mesh flow, or fill with Video-Restoration-Net."),
    ] = "mesh",
    polish: Annotated[bool, Option(help="Correct the mesh method's fill with a network.")] = False,
    weights: Annotated[
        Path | None, Option(help="From `cleanplate train`, for --polish or --method vrn.")
    ] = None,
    channels: Annotated[
        list[str] | None,
        Option(metavar="NAMES", help="Channels or layers to clean besides RGB, with commas."),
    ] = None,
    colour_space: Annotated[
        str | None, Option(help="The plate's colour space.", show_default="detected")
    ] = None,
    missing: Missing = None,
    mask: Annotated[
        list[Path] | None, _matte("A matte of what to remove. Repeatable.", metavar="PATH")
    ] = None,
    box: Annotated[
        list[str] | None,
        _matte(
            "A box to remove. Repeatable. With FRAME= before each, it moves.", metavar="X,Y,X,Y"
        ),
    ] = None,
    wire: Annotated[
        list[str] | None, _matte("A curve to remove, given as --box is.", metavar="X,Y,X,Y,...")
    ] = None,
    wire_width: Annotated[float | None, _matte("In pixels.", show_default="4")] = None,
    holdout: Annotated[
        list[Path] | None, _matte("A matte of foreground to keep. Repeatable.", metavar="PATH")
    ] = None,
    mask_channel: Annotated[str | None, _matte("The masks' channel or layer.")] = None,
    invert_masks: Annotated[bool, _matte("The mask files are black on what to remove.")] = False,
    holdout_channel: Annotated[str | None, _matte("The holdouts' channel or layer.")] = None,
    missing_mattes: Annotated[
        Literal["error", "hold", "black"] | None,
        _matte("What a frame with no matte file gives.", show_default="error"),
    ] = None,
    shadows: Annotated[bool, _matte("Also remove the shadow that the subject casts.")] = False,
    grow: Annotated[float | None, _matte("Grow the masks by this many pixels.")] = None,
    feather: Annotated[float | None, _matte("Soften outward by this many pixels.")] = None,
    matte_mode: Annotated[
        Literal["replace", "mix"] | None,
        _matte("Replace any matte in full, or mix by it.", show_default="replace"),
    ] = None,
    key: Annotated[list[str] | None, _track(**KEY)] = None,
    holdout_key: Annotated[
        list[str] | None,
        _track(help="Foreground to keep, given as --key is.", metavar="FRAME=WHAT"),
    ] = None,
    tracker: Annotated[
        Literal["sam2", "flow", "points"] | None,
        _track(help="The method of `cleanplate track`.", show_default="sam2"),
    ] = None,
    model: Annotated[str | None, _track(**MODEL)] = None,
    clean_plate: Annotated[
        list[str] | None, _steer("Paint to track through. Repeatable.", metavar="FRAME=PATH")
    ] = None,
    cuts: Annotated[str | None, Option(rich_help_panel="Steering", **CUTS)] = None,
    source_frames: Annotated[
        str | None, _steer("Take pixels only from these frames.", metavar="RANGE")
    ] = None,
    reach: Annotated[int | None, _steer("Take pixels from at most this far in time.")] = None,
    surface: Annotated[
        list[Path] | None, _steer("Take motion and pixels only from here.", metavar="MATTE")
    ] = None,
    relight: Annotated[bool, _steer("Follow changes of light.")] = True,
    regrain: Annotated[bool, _steer("Give the fill the plate's grain.")] = True,
    review: Annotated[
        Path | None, _also("A page to play, wipe and inspect the result.", metavar="FOLDER")
    ] = None,
    patch: Annotated[Path | None, _also("The fill alone, premultiplied.")] = None,
    provenance: Annotated[Path | None, _also("Confidence, source frame and synthesis.")] = None,
    vectors: Annotated[Path | None, _also("Forward and backward motion vectors.")] = None,
    stmap: Annotated[Path | None, _also("STMaps into the reference frame.")] = None,
    stmap_frame: Annotated[int | None, _also("That frame.", show_default="the first")] = None,
) -> Graph:
    """Remove from a plate what a matte covers, or what is tracked from keys."""
    from cleanplate.api import remove_graph
    from cleanplate.review.graph import add_review

    graph = remove_graph(
        plate,
        mask or (),
        output,
        holdouts=holdout or (),
        keys=key or (),
        holdout_keys=holdout_key or (),
        tracker=tracker,
        model=model,
        boxes=box or (),
        wires=wire or (),
        wire_width=wire_width,
        mask_channel=mask_channel,
        invert_masks=invert_masks,
        holdout_channel=holdout_channel,
        colour_space=colour_space,
        missing=missing,
        missing_mattes=missing_mattes,
        shadows=shadows,
        grow=grow,
        feather=feather,
        matte_mode=matte_mode,
        channels=[name.strip() for names in channels or () for name in names.split(",")],
        method=method,
        polish=polish,
        weights=weights,
        quality=quality,
        cuts=parse_cuts(cuts),
        source_frames=source_frames,
        reach=reach,
        surface=surface or (),
        relight=relight,
        regrain=regrain,
        clean_plates=[_frame_and_path(text) for text in clean_plate or ()],
        patch=patch,
        provenance=provenance,
        vectors=vectors,
        stmap=stmap,
        stmap_frame=stmap_frame,
    )
    if review:
        add_review(graph, review)
    return graph


def _frame_and_path(text: str) -> tuple[int, Path]:
    frame, _, path = text.partition("=")
    if not (path and frame.strip().removeprefix("-").isdecimal()):
        raise BadParameter(f"'{text}' is not FRAME=PATH, such as 1040=painted.exr")
    return int(frame), Path(os.path.expanduser(path))
