"""Movies made and inspected with PyAV alone."""

from fractions import Fraction
from hashlib import blake2b
from itertools import pairwise

import av
import numpy as np
from av.video.reformatter import Interpolation

from support.shots import display, pan

SAMPLE_RATE = 48000
TAGS = ("color_primaries", "color_trc", "colorspace", "color_range")
CAREFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_QUIET = {"libx265": "log-level=none:pools=none:"}


def footage(count=12, size=(48, 80), seed=0):
    """Frames of 8-bit RGB, each unlike the others."""
    return [as_codes(frame) for frame in pan(count, (2.3, 0.3), seed, size)]


def as_codes(linear):
    return np.rint(255 * display(linear).clip(0, 1)).astype(np.uint8)


def save_movie(
    path,
    frames,
    edges=None,
    *,
    clock=24000,
    codec="libx264",
    layout="yuv420p",
    options=None,
    tags=(1, 1, 1, 1),
    sounds=(),
    sample_rate=SAMPLE_RATE,
    prepare=lambda file, stream: None,
    flags="",
):
    """`edges` are the ticks at which frames start, and then the end. `sounds` are codecs."""
    edges = range(0, 1001 * (len(frames) + 1), 1001) if edges is None else edges
    lengths = {int(start): int(end - start) for start, end in pairwise(edges)}
    options = dict(options or {})
    if codec in _QUIET:
        options["x265-params"] = _QUIET[codec] + options.get("x265-params", "info=0")
    settings = {"movflags": f"+write_colr{flags}", "movie_timescale": "720000"}
    with av.open(str(path), "w", options={**settings, "video_track_timescale": str(clock)}) as file:
        stream = file.add_stream(codec, 24, options)
        encoder = stream.codec_context
        encoder.time_base, encoder.pix_fmt, encoder.thread_count = Fraction(1, clock), layout, 1
        for name, tag in zip(TAGS, tags, strict=True):
            setattr(encoder, name, tag)
        tracks = [file.add_stream(name, sample_rate, layout="mono") for name in sounds]
        prepare(file, stream)

        def mux(packets):
            for packet in packets:
                packet.duration = lengths[packet.pts]
                file.mux(packet)

        converter = av.video.reformatter.VideoReformatter()
        for start, frame in zip(lengths, frames, strict=True):
            if isinstance(frame, np.ndarray):
                frame = av.VideoFrame.from_ndarray(frame, {3: "rgb24", 4: "rgba"}[frame.shape[2]])
                to = {"dst_colorspace": max(tags[2], 1), "dst_color_range": tags[3] or 1}
                frame = converter.reformat(frame, format=layout, threads=1, **to)
            if not encoder.is_open:
                encoder.width, encoder.height = frame.width, frame.height
            frame.pts, frame.time_base = start, encoder.time_base
            for name, tag in zip(TAGS, tags, strict=True):
                setattr(frame, name, tag)
            mux(stream.encode(frame))
        mux(stream.encode(None))
        for track in tracks:
            _add_sound(file, track, edges[-1] * sample_rate // clock, sample_rate)
    return path


def _add_sound(file, track, count, rate):
    for start in range(0, count, rate):
        time = np.arange(start, min(start + rate, count)) / rate
        tone = np.sin(2000 * time + 90 * np.sin(7 * time) + track.index) / 2
        frame = av.AudioFrame.from_ndarray(tone[None].astype(np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = rate, start, Fraction(1, rate)
        file.mux(track.encode(frame))
    file.mux(track.encode(None))


def frames_of(path):
    with av.open(str(path)) as file:
        file.streams.video[0].codec_context.thread_count = 1
        yield from file.decode(video=0)


def rgb_of(frame):
    careful = {"interpolation": CAREFUL, "threads": 1}
    return frame.to_ndarray(format="gbrp16le", dst_color_range=2, **careful) / 65535


def samples_of(frame):
    kind = "<u2" if frame.format.components[0].bits > 8 else "u1"
    return [np.frombuffer(p, kind).reshape(p.height, -1)[:, : p.width] for p in frame.planes]


def timing_of(path):
    """In seconds: when each frame is shown, and the start and length of every track."""
    with av.open(str(path)) as file:
        tracks = [s for s in file.streams if s.type != "data"]
        spans = [(s.start_time * s.time_base, s.duration * s.time_base) for s in tracks]
        shown = (p for p in file.demux(video=0) if p.size and not p.is_discard)
        return sorted(packet.pts * packet.time_base for packet in shown), spans


def sound_of(path, track=0):
    with av.open(str(path)) as file:
        stream = file.streams.audio[track]
        samples = np.hstack([frame.to_ndarray() for frame in file.decode(stream)])[0]
        return samples[: int(stream.duration * stream.time_base * stream.codec_context.sample_rate)]


def digests_of(path):
    """Of every decoded picture and of all the sound, with their times."""
    digests = {}
    with av.open(str(path)) as file:
        file.streams.video[0].codec_context.thread_count = 1
        for frame in file.decode():
            is_picture = isinstance(frame, av.VideoFrame)
            digest = digests.setdefault(is_picture, blake2b())
            digest.update(str(frame.pts * frame.time_base).encode())
            for samples in samples_of(frame) if is_picture else frame.to_ndarray():
                digest.update(samples.tobytes())
    return [digests[kind].hexdigest() for kind in sorted(digests)]
