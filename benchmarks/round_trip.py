"""Passes every image under a folder through Reader and Writer: `round_trip.py FOLDER`.

OpenImageIO alone compares each result with its source. An EXR is tried twice: as it is, when its
blocks are copied, and with another compression, when every pixel is encoded again.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import OpenImageIO as oiio

from cleanplate.api import CleanplateError, Graph

EXTENSIONS = {".exr", ".dpx", ".cin", ".tif", ".tiff", ".png", ".jpg", ".jpeg"}


def contents(path: Path) -> list[dict[str, object]]:
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(str(path), hints)
    assert file is not None, oiio.geterror()
    parts: list[dict[str, object]] = []
    while file.seek_subimage(len(parts), 0):
        spec = file.spec()
        types = [spec.channelformat(index) for index in range(spec.nchannels)]
        planes = [file.read_image(index, index + 1, kind) for index, kind in enumerate(types)]
        parts.append(
            {
                "pixels": [plane.tobytes() for plane in planes if plane is not None],
                "depth": (types, spec.get_int_attribute("oiio:BitsPerSample")),
                "channels": spec.channelnames,
                "part names": spec.get_string_attribute("oiio:subimagename"),
                "windows": (spec.roi, spec.roi_full),
            }
        )
    return parts


def round_trip(source: Path, output: Path, compression: str | None) -> tuple[str, str]:
    graph = Graph()
    plate = graph.add("plate", "Reader", path=source)
    graph.add("out", "Writer", {"source": plate}, path=output, compression=compression)
    try:
        graph.render()
    except CleanplateError as error:
        return "refused", str(error).rpartition(f"{source}: ")[2]
    before, after = contents(source), contents(output)
    if len(before) != len(after):
        return "changed", "parts"
    changed = {key for a, b in zip(before, after, strict=True) for key in a if a[key] != b[key]}
    return "changed" if changed else "same", ", ".join(sorted(changed))


def main(folder: Path) -> int:
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for source in sorted(folder.rglob("*")):
            extension = source.suffix.lower()
            if extension not in EXTENSIONS:
                continue
            output = Path(scratch, "out").with_suffix(".dpx" if extension == ".cin" else extension)
            verdict, detail = round_trip(source, output, None)
            if verdict == "same" and extension == ".exr":
                verdict, detail = round_trip(source, output, "rle")
            verdicts[verdict] += 1
            print(f"{verdict:8} {source.relative_to(folder)}  {detail}")
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return 1 if verdicts["changed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
