"""The Review node. It is registered as a plugin's would be, so that graph files can hold it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pluggy

from cleanplate.api import (
    IMAGE,
    MATTE,
    CleanplateError,
    Context,
    Image,
    Input,
    Node,
    describe_frames,
)
from cleanplate.review import folder
from cleanplate.review.comparison import require_same_size
from cleanplate.review.frame import ReviewedFrame

CLEANPLATE_API = 1


class Review(Node):
    """Writes a page that opens from disk, to compare a shot before and after a removal."""

    inputs = {
        "before": Input(IMAGE, "The plate."),
        "after": Input(IMAGE, "The result, of the same size."),
        "mask": Input(MATTE, "What was to be removed.", optional=True),
        "provenance": Input(IMAGE, "The layer that Provenance makes.", optional=True),
    }

    path: Path
    """The folder that gets `index.html` and `frames`."""
    title: str = "Review"
    """What the page is called."""

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        """The frames that both shots have, so that a part of a shot can be reviewed."""
        folder.refuse_foreign_page(self.path)
        before, after = inputs[:2]
        if not (before and after):
            return super().time_domain(inputs)
        if shared := range(max(before.start, after.start), min(before.stop, after.stop)):
            return shared
        raise CleanplateError(
            f"before has frames {describe_frames(before)}, and after has {describe_frames(after)}"
        )

    def files_written(self, frame: int) -> Sequence[Path]:
        return [folder.frame_path(self.path, frame, kind) for kind in ("pictures", "summary")]

    def render(self, ctx: Context) -> None:
        before: Image = ctx.fetch("before")
        after: Image = ctx.fetch("after")
        origin: Image | None = ctx.fetch("provenance") if ctx.connections("provenance") else None
        window = before.display_window
        for other in filter(None, (after, origin)):
            require_same_size(before, other)
        matte = None
        if ctx.connections("mask"):
            mask = ctx.fetch("mask")
            mask.check_size(window, before.origin)
            matte = mask.over(window)
        reviewed = ReviewedFrame(ctx.frame, before, after, matte, origin)
        folder.write_page(self.path, self.title, ctx.shot)
        folder.write_frame(self.path, ctx.frame, "pictures", reviewed.pictures())
        folder.write_frame(self.path, ctx.frame, "summary", reviewed.summary())
        ctx.note(f"the page is {folder.page_path(self.path)}")


@pluggy.HookimplMarker("cleanplate")
def cleanplate_nodes() -> Iterable[type[Node]]:
    return [Review]
