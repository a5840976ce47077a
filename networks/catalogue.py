"""The networks by name, and where their shipped weights are. Importing this loads no torch."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import nn

MODELS = ("upscale2", "upscale4", "inpaint", "mesh", "polish")
PRESETS = ("compact", "paper")


def shipped(model: str) -> Path:
    return Path(__file__).with_name("shipped") / f"{model}.safetensors"


def build(model: str, preset: str) -> nn.Module:
    """An untrained network."""
    from cleanplate.networks.movie.completer import MeshNetworks
    from cleanplate.networks.movie.polisher import Polisher
    from cleanplate.networks.vrn.inpainter import Inpainter
    from cleanplate.networks.vrn.upscaler import Upscaler

    match model:
        case "mesh":
            return MeshNetworks()
        case "inpaint":
            return Inpainter(preset)
        case "polish":
            return Polisher()
        case _:
            return Upscaler(preset, int(model.removeprefix("upscale")))
