"""What is installed, and where it keeps things."""

import os
import platform
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import distributions, entry_points

from cleanplate.api.doctor.finding import Finding
from cleanplate.engine.errors import CleanplateError
from cleanplate.engine.media import colour
from cleanplate.engine.media.atomic import check_writable
from cleanplate.engine.schedule.settings import Settings
from cleanplate.plugins.discovery import GROUP, load_plugins

_LIBRARIES = ("cleanplate", "numpy", "numba", "torch", "openimageio", "opencv")
_OPTIONAL = ("cupy", "tensorrt", "onnx", "transformers", "av")


def versions() -> Iterator[Finding]:
    yield Finding("python", f"{platform.python_version()}, on {platform.platform()}")
    # By the first word, since builds are named as in cupy-cuda13x.
    installed = defaultdict(set)
    for found in distributions():
        installed[found.name.lower().replace("_", "-").partition("-")[0]].add(found.version)
    for name in (*_LIBRARIES, *_OPTIONAL):
        yield Finding(name, ", ".join(sorted(installed[name])) or "not installed")


def colour_config() -> Iterator[Finding]:
    try:
        count = colour.config().getNumColorSpaces()
        yield Finding("config", f"{os.environ.get('OCIO') or 'built in'}, with {count} spaces")
    except ModuleNotFoundError as error:
        yield Finding("config", f"not loaded, and no file can be read: {error}", False)
    except CleanplateError as error:
        yield Finding("config", str(error), False)


def caches() -> Iterator[Finding]:
    folder = Settings().cache_folder
    try:
        check_writable(folder)
    except OSError:
        yield Finding("folder", f"{folder}, which cannot be written", False)
    else:
        yield Finding("folder", str(folder), True)


def plugins() -> Iterator[Finding]:
    for entry in entry_points(group=GROUP):
        nodes = load_plugins([entry])
        yield Finding(entry.name, ", ".join(nodes) or "did not load", bool(nodes))
