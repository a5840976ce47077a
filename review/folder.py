"""The files of a review: one page, and two scripts for each frame, which it loads."""

import json
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from cleanplate.api import CleanplateError, write_file

VERSION = 1
_SCRIPTS = ("shot.js", "pixels.js", "stage.js", "timeline.js", "player.js", "controls.js")
_SIGNATURE = b'<meta name="generator" content="Cleanplate">'


def page_path(folder: Path) -> Path:
    return folder / "index.html"


def frame_path(folder: Path, frame: int, kind: str) -> Path:
    return folder / "frames" / f"{kind}.{frame}.js"


def refuse_foreign_page(folder: Path) -> None:
    page = page_path(folder)
    if page.is_file() and _SIGNATURE not in page.read_bytes():
        raise CleanplateError(f"refusing to overwrite {page}, which is not a review page")


def write_page(folder: Path, title: str, shot: range) -> None:
    """Every frame calls it, so that any part of a shot gives a page. It is written if it is new."""
    source = files(__package__) / "page"
    facts = {"version": VERSION, "title": title, "first": shot[0], "last": shot[-1]}
    text = Template((source / "index.html").read_text("utf-8")).substitute(
        style=(source / "style.css").read_text("utf-8"),
        # No name can end the script element without a <.
        facts=json.dumps(facts).replace("<", "\\u003c"),
        script="\n".join((source / name).read_text("utf-8") for name in _SCRIPTS),
    )
    page, content = page_path(folder), text.encode()
    if not page.is_file() or page.read_bytes() != content:
        write_file(page, content)


def write_frame(folder: Path, frame: int, kind: str, content: dict[str, Any]) -> None:
    """A script, since a page on disk may fetch no JSON."""
    script = f"deliver({VERSION}, {json.dumps(content)});\n"
    write_file(frame_path(folder, frame, kind), script.encode())
