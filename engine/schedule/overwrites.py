"""Refuses a render that would destroy its own input or output."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

from cleanplate.engine.errors import GraphError
from cleanplate.engine.schedule.site import STILL_FRAME, Site
from cleanplate.engine.schedule.workspace import blame


def refuse_overwrites(
    sites: Iterable[Site], writes: Mapping[Site, Sequence[int]], graph_file: Path | None
) -> None:
    """Inputs are protected on all their frames, not only those that this render reads."""
    real_folder = cache(os.path.realpath)

    def identities(path: Path) -> Iterator[Hashable]:
        """Its place, which a missing file has too, and its inode, which all links to it share."""
        yield real_folder(path.parent), path.name
        if os.path.exists(path):
            status = path.stat()
            yield status.st_dev, status.st_ino

    readers: dict[Hashable, str] = {}
    if graph_file:
        readers |= dict.fromkeys(identities(graph_file), "the graph itself")
    rendered = {frame for frames in writes.values() for frame in frames}
    for site in sites:
        paths: set[Path] = set()
        with blame(site.name, None):
            for frame in [STILL_FRAME] if site.constant else rendered.union(site.domain or ()):
                paths.update(site.node_at(frame).files_read(frame))
        for path in paths:
            readers |= dict.fromkeys(identities(path), f"an input of '{site.name}'")

    writers: dict[Hashable, tuple[str, int]] = {}
    for site, frames in writes.items():
        for frame in frames[:1] if site.node.writes_in_order() else frames:
            with blame(site.name, frame):
                written = site.node_at(frame).files_written(frame)
            for path in written:
                place, *inode = identities(path)
                for identity in (place, *inode):
                    if identity in readers:
                        reader = readers[identity]
                        raise GraphError(f"{site.name}: refusing to overwrite {path}, {reader}")
                if place in writers:
                    raise GraphError(_clash(site.name, frame, path, *writers[place]))
                writers[place] = site.name, frame


def _clash(name: str, frame: int, path: Path, other: str, other_frame: int) -> str:
    if name != other:
        return f"{name}: '{other}' also writes {path}"
    return (
        f"{name}: frames {other_frame} and {frame} would both be written to {path}; "
        "put a frame number, such as ####, in the path"
    )
