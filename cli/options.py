"""Options that several commands have."""

from typing import Annotated, Any, Literal

from typer import Option

KEY: dict[str, Any] = {
    "help": "What to track, on one frame: a mask's path, box:X,Y,X,Y, point:X,Y, not:X,Y or "
    "marker:X,Y,RADIUS. Repeatable. Start with NAME: to tell objects apart.",
    "metavar": "FRAME=WHAT",
}
MODEL: dict[str, Any] = {
    "help": "SAM 2's name on the Hugging Face hub, or a folder that holds it.",
    "show_default": "facebook/sam2.1-hiera-tiny",
}
CUTS: dict[str, Any] = {
    "help": "First frames after cuts, or none.",
    "metavar": "FRAMES",
    "show_default": "detected",
}


def parse_cuts(text: str | None) -> list[int] | None:
    from cleanplate.api import parse_frames

    return None if text is None else [] if text.lower() == "none" else parse_frames(text)


Missing = Annotated[
    Literal["error", "hold", "black"] | None,
    Option(help="What a gap in the plate's frames gives.", show_default="error"),
]
