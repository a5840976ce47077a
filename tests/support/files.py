"""Image files made and inspected with OpenImageIO alone."""

import numpy as np
import OpenImageIO as oiio

from cleanplate.api import Graph

TYPE_NAMES = {"float16": "half", "float32": "float", "uint32": "uint"}


def noise(shape, dtype=np.float16, seed=0):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "u":
        return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return (random.standard_normal(shape) * 4).astype(dtype)


def header(pixels, names=None, corner=(0, 0), display=None, types=None, tile=0, **attributes):
    """`display` is (left, top, width, height). An attribute is a value or (type, value)."""
    height, width, count = np.atleast_3d(pixels).shape
    spec = oiio.ImageSpec(
        width, height, count, TYPE_NAMES.get(pixels.dtype.name, pixels.dtype.name)
    )
    spec.x, spec.y = corner
    spec.full_x, spec.full_y, spec.full_width, spec.full_height = display or (0, 0, width, height)
    spec.tile_width = spec.tile_height = tile
    if names:
        spec.channelnames = tuple(names)
    if types:
        spec.channelformats = tuple(map(oiio.TypeDesc, types))
    for name, value in attributes.items():
        spec.attribute(name.replace("__", ":"), *(value if isinstance(value, tuple) else [value]))
    return spec


def save(path, pixels, names=None, **options):
    return save_parts(path, [(pixels, header(pixels, names, **options))])


def save_parts(path, parts):
    file = oiio.ImageOutput.create(str(path))
    specs = [spec for _, spec in parts]
    assert file.open(str(path), specs if len(specs) > 1 else specs[0]), file.geterror()
    for number, (pixels, spec) in enumerate(parts):
        assert not number or file.open(str(path), spec, "AppendSubimage")
        assert file.write_image(np.ascontiguousarray(np.atleast_3d(pixels))), file.geterror()
    assert file.close()
    return path


def _open(path):
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(str(path), hints)
    assert file, oiio.geterror()
    return file


def spec_of(path, part=0):
    return _open(path).spec(part, 0)


def attributes_of(path, part=0):
    spec = spec_of(path, part)
    return {a.name: np.asarray(a.value).tolist() for a in spec.extra_attribs}


def planes_of(path, part=0):
    """Each channel in its stored type."""
    file, spec = _open(path), spec_of(path, part)
    return {
        name: file.read_image(part, 0, index, index + 1, spec.channelformat(index))[..., 0]
        for index, name in enumerate(spec.channelnames)
    }


def pixels_of(path, part=0):
    return np.dstack(list(planes_of(path, part).values()))


def same_bits(one, other):
    return (one.dtype, one.shape, one.tobytes()) == (other.dtype, other.shape, other.tobytes())


def reading(path, **parameters):
    graph = Graph()
    graph.add("plate", "Reader", path=path, **parameters)
    return graph


def copy(source, output, reader=None, **writer):
    graph = reading(source, **reader or {})
    graph.add("out", "Writer", {"source": "plate"}, path=output, **writer)
    graph.render()
    return output
