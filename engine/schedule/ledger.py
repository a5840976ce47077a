"""Remembers what each written file was made from, so that a render can resume."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from cleanplate.engine.cache.digest import digest, file_stamp
from cleanplate.engine.errors import NodeError
from cleanplate.engine.media.atomic import Leftovers, check_writable
from cleanplate.engine.schedule.outputs import Output
from cleanplate.engine.schedule.workers import Workers
from cleanplate.engine.schedule.workspace import Workspace, blame


class Ledger:
    """A record is an empty entry in the disk cache, whose key covers the writer's and its files."""

    def __init__(self, writes: Mapping[Output, Sequence[int]], workspace: Workspace) -> None:
        self._writes = writes
        self._workspace = workspace
        self._files = {}
        for sink, frames in writes.items():
            for frame, *_ in _batches(sink, frames):
                with blame(sink.node, frame):
                    self._files[sink, frame] = sink.site.node_at(frame).files_written(frame)
        self._leftovers = Leftovers(path for paths in self._files.values() for path in paths)

    def unfinished(self, workers: Workers) -> dict[Output, Sequence[int]]:
        """The frames whose files are missing, were changed, or were made from anything else."""
        remaining: dict[Output, Sequence[int]] = {}
        for sink, frames in self._writes.items():
            batches = _batches(sink, frames)
            done = workers.map(partial(self._is_done, sink), batches)
            left = [f for batch, skip in zip(batches, done, strict=True) if not skip for f in batch]
            if skipped := len(frames) - len(left):
                self._workspace.note(f"{sink.node}: {skipped} of {len(frames)} frames are done")
            if left:
                remaining[sink] = left
        return remaining

    def check_folders(self, writes: Mapping[Output, Sequence[int]]) -> None:
        """So that a folder that cannot be written is found before the analysis, not after it."""
        for sink, frames in writes.items():
            for path in self._files[sink, frames[0]]:
                try:
                    check_writable(path.parent)
                except OSError as error:
                    problem = f"cannot write {path}: {error.strerror}"
                    raise NodeError(sink.node, frames[0], problem) from error

    @contextmanager
    def recording(self, sink: Output, frames: Sequence[int]) -> Iterator[None]:
        # Keys come first: an input that changes during the write must leave the file stale.
        made_from = _made_from(sink, frames)
        yield
        if files := self._files[sink, frames[0]]:
            self._workspace.store(digest(made_from, list(map(file_stamp, files))), {})
        for path in files:
            self._leftovers.remove(path)

    def _is_done(self, sink: Output, frames: Sequence[int]) -> bool:
        files = self._files[sink, frames[0]]
        stamps = list(map(file_stamp, files))
        if not files or None in stamps or any(path in self._leftovers for path in files):
            return False
        return digest(_made_from(sink, frames), stamps) in self._workspace.disk


def _batches(sink: Output, frames: Sequence[int]) -> list[Sequence[int]]:
    """The frames that are written together."""
    return [frames] if sink.site.node.writes_in_order() else [[frame] for frame in frames]


def _made_from(sink: Output, frames: Sequence[int]) -> str:
    return digest([sink.key(frame) for frame in frames])
