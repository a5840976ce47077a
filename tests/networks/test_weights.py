import json

import pytest
import torch
from safetensors.torch import save_file

from cleanplate.networks import catalogue, weights


@pytest.mark.parametrize("model", catalogue.MODELS)
def test_every_model_ships_trained_with_a_card(model):
    path = catalogue.shipped(model)
    assert weights.describe(path)["step"] >= 1000
    assert f"cleanplate train {model} " in path.with_suffix(".md").read_text(encoding="utf-8")
    assert all(parameter.any() for parameter in weights.load(path, model).parameters())


def test_the_shipped_weights_are_small():
    assert sum(catalogue.shipped(model).stat().st_size for model in catalogue.MODELS) <= 15e6


def header(**changes):
    return {"cleanplate": json.dumps({"format": 1, "model": "mesh", "preset": "compact"} | changes)}


@pytest.mark.parametrize(
    ("metadata", "value", "cause"),
    [
        (None, 0, "was not written by"),
        (header(format=2), 0, "has weights format 2"),
        (header(model="other"), 0, "does not know"),
        (header(model="polish"), 0, "holds polish weights, and mesh is needed"),
        (header(), 0, "its layers are not those of mesh"),
        (header(), torch.nan, "NaN"),
    ],
)
def test_other_safetensors_are_refused(tmp_path, metadata, value, cause):
    save_file({"layer": torch.tensor([value])}, tmp_path / "w.safetensors", metadata)
    with pytest.raises(weights.WeightsError, match=cause):
        weights.load(tmp_path / "w.safetensors", "mesh")


def test_pickles_and_truncated_files_are_refused(tmp_path):
    torch.save({"layer": torch.zeros(1)}, tmp_path / "pickled")
    (tmp_path / "cut").write_bytes(catalogue.shipped("mesh").read_bytes()[:-100])
    for name in ("pickled", "cut"):
        with pytest.raises(weights.WeightsError, match="cannot be read as weights"):
            weights.load(tmp_path / name, "mesh")


@pytest.mark.parametrize("model", catalogue.MODELS)
def test_damage_that_keeps_the_length_is_refused(tmp_path, model):
    (tmp_path / "zeroed").write_bytes(catalogue.shipped(model).read_bytes()[:-100] + bytes(100))
    with pytest.raises(weights.WeightsError, match="is damaged"):
        weights.load(tmp_path / "zeroed", model)
