"""The codecs that we write, and which layout each gives a source."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media.movie.planes import (
    FULL_CHROMA,
    HALF_CHROMA,
    QUARTER_CHROMA,
    PixelFormat,
)
from cleanplate.engine.media.movie.tags import VIDEO_RANGE

Codec = Literal["prores", "h264", "hevc"]

_ENCODERS = {"h264": "libx264", "hevc": "libx265"}
_DEPTHS = {"prores": (10,), "h264": (8, 10), "hevc": (8, 10, 12)}
_PROFILES = ("proxy", "lt", "standard", "hq", "4444", "4444xq")
_RATE_FACTORS = {"h264": "14", "hevc": "16"}
_WORST_RATE_FACTOR = 51
# Threads would change the bytes. x265 has its own log, which it prints.
_X265 = "pools=none:frame-threads=1:log-level=none:info=0"


@dataclass(frozen=True)
class Encoding:
    """What a Writer asks for. What is None follows the source."""

    path: Path
    codec: Codec | None = None
    quality: str | None = None
    depth: str | None = None

    def check(self) -> None:
        """As far as it can be without the source."""
        self.codec_for(None, 8)

    def codec_for(self, source_codec: str | None, source_bits: int) -> Codec:
        codec = self.codec
        if self.path.suffix.lower() == ".mov":
            codec = codec or "prores"
        elif codec == "prores":
            raise CleanplateError(f"{self.path.suffix} cannot hold prores; write a .mov")
        elif not codec:
            deep = self.depth == "uint12" if self.depth else source_bits > 10
            codec = "hevc" if deep or source_codec == "hevc" else "h264"
        depths = [f"uint{bits}" for bits in _DEPTHS[codec]]
        if self.depth and self.depth not in depths:
            raise CleanplateError(
                f"{codec} has no depth '{self.depth}'; choose from {', '.join(depths)}"
            )
        self._check_quality(codec)
        return codec

    def layout(self, codec: Codec, source: PixelFormat) -> PixelFormat:
        """The nearest to `source` that the codec can hold."""
        wanted = int(self.depth.removeprefix("uint")) if self.depth else source.bits
        bits = next((bits for bits in _DEPTHS[codec] if bits >= wanted), _DEPTHS[codec][-1])
        steps, tags = source.steps, source.tags
        if codec == "prores":
            full = source.has_alpha or steps == FULL_CHROMA
            full = self.quality.startswith("4444") if self.quality else full
            steps, tags = FULL_CHROMA if full else HALF_CHROMA, replace(tags, range=VIDEO_RANGE)
        else:
            if self.depth == "uint8":  # What every player plays.
                steps = QUARTER_CHROMA
            if source.width % steps[0] or source.height % steps[1]:  # Or the size would change.
                steps = FULL_CHROMA
        if source.has_alpha and (codec != "prores" or steps != FULL_CHROMA):
            raise CleanplateError(
                "only ProRes 4444 can hold alpha; write that to a .mov, or set channels to [rgb]"
            )
        return replace(source, bits=bits, steps=steps, tags=tags)

    def encoder(
        self, codec: Codec, layout: PixelFormat, steady: bool
    ) -> tuple[str, dict[str, str]]:
        """FFmpeg's name for it, and its options."""
        if codec == "prores":
            usual = "4444" if layout.steps == FULL_CHROMA else "hq"
            return _prores_encoder(layout), {"profile": str(_PROFILES.index(self.quality or usual))}
        lossless = self.quality == "lossless"
        options = {} if lossless else {"crf": self.quality or _RATE_FACTORS[codec]}
        if not steady:  # Programs disagree on the length of uneven frames that are reordered.
            options["bf"] = "0"
        if codec == "hevc":
            options["x265-params"] = _X265 + ":lossless=1" * lossless
        elif lossless:
            options["qp"] = "0"
        return _ENCODERS[codec], {"preset": "fast", **options}

    def _check_quality(self, codec: Codec) -> None:
        if codec == "prores":
            valid, choices = self.quality in _PROFILES, ", ".join(_PROFILES)
        else:
            valid = self.quality in ("lossless", *map(str, range(_WORST_RATE_FACTOR + 1)))
            choices = f"lossless, and rate factors from 0 to {_WORST_RATE_FACTOR}"
        if self.quality and not valid:
            raise CleanplateError(f"{codec} has no quality '{self.quality}'; choose from {choices}")


def _prores_encoder(layout: PixelFormat) -> str:
    """prores_aw is three times as quick, but refuses odd widths and drops rarer colour tags."""
    tags = layout.tags
    usual = tags.primaries in (1, 2, 9, 12) and tags.transfer in (1, 2, 16, 18)
    quick = usual and tags.matrix in (1, 2, 6, 9) and layout.width % 2 == 0
    return "prores_aw" if quick else "prores_ks"
