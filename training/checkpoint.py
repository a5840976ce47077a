"""Saves and restores a run: networks, optimisers and tally, as safetensors."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from cleanplate.api import CleanplateError
from cleanplate.training.loop import Tally, Trainer

FORMAT = 1


def dump(trainer: Trainer, identity: Mapping[str, object]) -> bytes:
    """`identity` is whatever must be the same for another run to take this one up."""
    tensors = {f"modules/{name}": value for name, value in trainer.modules.state_dict().items()}
    for which, optimiser in enumerate(trainer.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{which}/{index}/{name}": value for name, value in state.items()}
    header = {"identity": {"format": FORMAT, **identity}, "tally": asdict(trainer.tally)}
    packed = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    return save(packed, {"checkpoint": json.dumps(header)})


def restore(trainer: Trainer, identity: Mapping[str, object], path: Path) -> None:
    advice = "delete it to start afresh, or choose another --output"
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["checkpoint"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError, ValueError) as error:
        raise CleanplateError(f"{path}: is not a readable checkpoint; {advice}") from error
    for name, value in {"format": FORMAT, **identity}.items():
        if (found := header["identity"].get(name)) != value:
            raise CleanplateError(
                f"{path}: is from a run with {name} {found}, not {value}; {advice}"
            )
    modules = {}
    states = [optimiser.state_dict() for optimiser in trainer.optimisers]
    for name, tensor in tensors.items():
        match name.split("/"):
            case ["modules", key]:
                modules[key] = tensor
            case [which, index, key]:
                states[int(which)]["state"].setdefault(int(index), {})[key] = tensor
    trainer.modules.load_state_dict(modules)
    for optimiser, state in zip(trainer.optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    trainer.tally = Tally(**header["tally"])
