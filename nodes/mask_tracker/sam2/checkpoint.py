"""Finds a SAM 2 checkpoint, on the hub or in a folder, and loads it without printing."""

import json
import os
import sys
from functools import partial
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from cleanplate.engine.errors import CleanplateError

DEFAULT_MODEL = "facebook/sam2.1-hiera-tiny"
FILES = ("config.json", "model.safetensors")
_LONGEST_WAIT = 24 * 3600
_SET_ON_IMPORT = "TORCHINDUCTOR_CACHE_DIR"


def require_transformers() -> None:
    if not find_spec("transformers"):
        raise CleanplateError(
            "the method sam2 needs transformers: pip install 'cleanplate[track]', "
            "or use the method flow, which needs no download"
        )


def model_files(model: str | Path) -> list[Path]:
    return [model / name if isinstance(model, Path) else _download(model, name) for name in FILES]


def load(model: str | Path) -> Any:
    """transformers' `Sam2VideoModel`, from a name on the hub or from a folder."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    config_file, weights_file = model_files(model)
    config_class, model_class = _classes()
    # Not `from_pretrained`, which prints, and swaps process-wide settings while it runs.
    try:
        config = json.loads(config_file.read_bytes())
        if not isinstance(config, dict) or config.get("model_type") != "sam2_video":
            raise ValueError(f"{config_file} does not describe one")
        if theta := config.pop("memory_attention_rope_theta", None):
            config["rope_parameters"] = {"rope_type": "axial", "rope_theta": theta}
        with torch.device("meta"):
            network = model_class(config_class(**config))
        network.load_state_dict(load_file(weights_file), assign=True)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error).splitlines()[0]
        raise CleanplateError(f"{model} is not a SAM 2 video model: {cause}") from error
    return network.eval().requires_grad_(False)


def _classes() -> tuple[Any, Any]:
    was_set = _SET_ON_IMPORT in os.environ
    _import_installed("kernels")
    from transformers import Sam2VideoConfig, Sam2VideoModel

    if not was_set:
        os.environ.pop(_SET_ON_IMPORT, None)
    return Sam2VideoConfig, Sam2VideoModel


def _import_installed(name: str) -> None:
    """transformers imports a package `kernels`, which ours hides from a Python run in a clone."""
    folders = [str(found.locate_file("")) for found in distributions(name=name)]
    if name not in sys.modules and (spec := PathFinder.find_spec(name, folders)) and spec.loader:
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


def _download(model: str, name: str) -> Path:
    """A copy in the hub's cache comes first, so that a track never changes model halfway."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

    # Sites behind a proxy set a timeout of decades, which overflows the hub's own HTTP client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    try:
        cached = try_to_load_from_cache(model, name)
        fetch = partial(hf_hub_download, model, name, tqdm_class=Silent)
        return Path(cached if isinstance(cached, str) else fetch())
    except Exception as error:
        raise CleanplateError(
            f"cannot download {name} of the model {model}: {str(error).splitlines()[0]}. "
            "Name a folder that holds the model, or use the method flow"
        ) from error
