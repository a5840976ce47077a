"""Saves a graph's result."""

from collections.abc import Sequence
from pathlib import Path

from cleanplate.engine.contract.context import Context
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.colour import named_space
from cleanplate.engine.media.conforming import with_selection
from cleanplate.engine.media.formats import Depth, format_of
from cleanplate.engine.media.sequence import FilePattern
from cleanplate.engine.media.writing import write_image
from cleanplate.engine.values.types import IMAGE


class Writer(Node):
    """Writes EXR, DPX, TIFF, PNG or JPEG files, as much like the source as the format allows."""

    inputs = {"source": Input(IMAGE, "What to write.")}

    path: Path
    """A file, or a sequence with ####, @@@@, %04d or $F4. Its extension picks the format."""
    depth: Depth | None = None
    """The depth of colour and alpha. By default, the source's."""
    compression: str | None = None
    """Such as zip, piz, dwaa:45 or jpeg:90. By default, the source's if it is lossless."""
    colour_space: str | None = None
    """The space to convert to. By default, the source's if it suits the format."""
    channels: tuple[str, ...] = ()
    """The channels and layers to write. By default, all."""

    def time_domain(self, inputs: Sequence[range | None]) -> range | None:
        """Also where settings are checked, since it is asked before any pixel is read."""
        target = format_of(self.path)
        if self.depth:
            target.check_depth(self.depth)
        if self.compression:
            target.check_compression(self.compression.lower())
        if self.colour_space:
            named_space(self.colour_space)
        frames = super().time_domain(inputs)
        if frames and len(frames) > 1 and not FilePattern.of(self.path):
            raise CleanplateError(
                f"{self.path} is one file, for frames {frames[0]}-{frames[-1]}; "
                f"give it a frame number, as in {self.path.stem}.####{self.path.suffix}"
            )
        return frames

    def files_written(self, frame: int) -> Sequence[Path]:
        pattern = FilePattern.of(self.path)
        return [pattern.path(frame) if pattern else self.path]

    def render(self, ctx: Context) -> None:
        image = ctx.fetch("source")
        if self.channels:
            image = with_selection(image, self.channels)
        (path,) = self.files_written(ctx.frame)
        compression = self.compression and self.compression.lower()
        if chosen := write_image(image, path, self.depth, compression, self.colour_space):
            ctx.note(f"writing {self.path.name} as {chosen.name}; set colour_space for another")
