"""`cleanplate compare`."""

import json
import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from cleanplate.review.metrics import Difference

_DIGITS = {"psnr": 2, "ssim": 4, "l1": 6, "l2": 8}


def compare(
    a: Annotated[Path, Argument(help="A still, or a shot such as clean.####.exr.")],
    b: Annotated[Path, Argument(help="What to compare it with.")],
    mask: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Count only this matte's pixels. Repeatable."),
    ] = None,
    mask_channel: Annotated[str | None, Option(help="The masks' channel or layer.")] = None,
    frames: Annotated[
        str | None, Option(metavar="RANGE", help="Such as 1001-1048x2,1060.", show_default="all")
    ] = None,
    colour_space: Annotated[
        str | None, Option(help="The colour space of both.", show_default="detected")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Print PSNR, SSIM, L1 and L2 between two shots, for each frame and in total."""
    from cleanplate.review.comparison import compare_shots
    from cleanplate.review.metrics import Difference

    found: dict[int | None, Difference] = {}
    for frame, difference in compare_shots(a, b, mask or (), mask_channel, colour_space, frames):
        if not as_json:
            if not found:
                print(_line("frame", [name.upper() for name in _DIGITS]))
            print(_row("still" if frame is None else str(frame), difference), flush=True)
        found[frame] = difference
    total = Difference.total(found.values())
    if as_json:
        each = [{"frame": frame, **_record(difference)} for frame, difference in found.items()]
        print(json.dumps({"version": 1, "frames": each, "total": _record(total)}, indent=2))
    else:
        print(_row("total", total))
    if total.not_finite:
        logging.getLogger("cleanplate").warning(
            "left out %d pixels that are NaN or inf", total.not_finite
        )


def _line(label: str, cells: list[str]) -> str:
    return f"{label:<8}" + "".join(f" {cell:>12}" for cell in cells)


def _row(label: str, difference: Difference) -> str:
    values = [(getattr(difference, name), digits) for name, digits in _DIGITS.items()]
    return _line(label, ["-" if value is None else f"{value:.{n}f}" for value, n in values])


def _record(difference: Difference) -> dict[str, float | None]:
    """JSON has no infinity, so the PSNR of equal pictures is null."""
    values = {name: getattr(difference, name) for name in (*_DIGITS, "pixels", "not_finite")}
    return {name: None if value == math.inf else value for name, value in values.items()}
