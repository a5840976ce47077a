"""Weights files: safetensors, whose header says which network they belong to."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from cleanplate.networks.catalogue import MODELS, PRESETS, build

FORMAT = 1


class WeightsError(ValueError):
    """The message names the file and the cause."""


def serialise(network: nn.Module, model: str, preset: str, record: Mapping[str, object]) -> bytes:
    """Weights are stored at half precision. `record` says how they were trained."""
    tensors = {
        name: tensor.detach().cpu().half().contiguous()
        for name, tensor in network.state_dict().items()
    }
    header = {"format": FORMAT, "model": model, "preset": preset, **record}
    header["crc32"] = _checksum(tensors)
    return save(tensors, {"cleanplate": json.dumps(header)})


def _checksum(tensors: Mapping[str, torch.Tensor]) -> int:
    flat = (tensors[name].flatten().view(torch.uint8) for name in sorted(tensors))
    return zlib.crc32(b"".join(tensor.numpy().tobytes() for tensor in flat))


def describe(path: Path) -> dict[str, object]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("cleanplate", "null"))
    except (OSError, SafetensorError, ValueError) as error:
        raise WeightsError(f"{path}: cannot be read as weights: {error}") from error
    if not isinstance(header, dict):
        raise WeightsError(f"{path}: was not written by `cleanplate train`")
    if header.get("format") != FORMAT:
        raise WeightsError(f"{path}: has weights format {header.get('format')}, not {FORMAT}")
    if header.get("model") not in MODELS or header.get("preset") not in PRESETS:
        raise WeightsError(f"{path}: holds a network that this version does not know")
    return header


def load(path: Path, model: str) -> nn.Module:
    """The trained network, ready to run."""
    header = describe(path)
    if header["model"] != model:
        raise WeightsError(f"{path}: holds {header['model']} weights, and {model} is needed")
    with safe_open(path, "pt") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if "crc32" in header and header["crc32"] != _checksum(tensors):
        raise WeightsError(f"{path}: is damaged, as its weights do not match their checksum")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise WeightsError(f"{path}: holds NaN or infinite weights")
    with torch.random.fork_rng(devices=[]):  # New layers would draw on the caller's generator.
        network = build(model, str(header["preset"]))
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise WeightsError(f"{path}: its layers are not those of {model}") from error
    network.to(memory_format=torch.channels_last)
    return network.eval().requires_grad_(False)
