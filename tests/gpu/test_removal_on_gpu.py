import numpy as np
import pytest

from cleanplate.api import CleanplateError
from cleanplate.api.doctor.gpu import check_kernels, check_models
from cleanplate.api.doctor.trial import Trial
from cleanplate.engine.contract.node import Node
from cleanplate.engine.contract.ports import Input
from cleanplate.engine.values.types import IMAGE

from support.stand_in import StandIn

PLATE = {"source": "shot.plate", "mask": "shot.matte"}
MOVED = {**PLATE, "flow": "motion"}


def mean_difference(fills, others):
    return np.mean([np.abs(a.colour - b.colour).mean() for a, b in zip(fills, others, strict=True)])


@pytest.mark.parametrize("size", [(320, 180, 6), (1101, 623, 4)])
def test_a_removal_matches_the_cpus(gpu, size):
    trial = Trial.generate(*size)
    found, expected = trial.remove(**gpu), trial.remove(device="cpu")
    assert trial.decibels(found) == pytest.approx(trial.decibels(expected), abs=0.1)
    assert mean_difference(found, expected) < 1e-3


class WithDepth(Node):
    inputs = {"source": Input(IMAGE, "A plate.")}
    outputs = {"image": IMAGE}

    def render(self, ctx):
        plate = ctx.fetch("source")
        return plate.with_channels({"Z": 5 * plate.channel("G", ctx.region)}, ctx.region)


NODES = {
    "draft": [("Propagate", MOVED, {"quality": "draft", "feather": 3, "relight": False})],
    "paint": [
        ("Propagate", {**MOVED, "clean_plates": ["shot.plate"]}, {"clean_plate_frames": [1]})
    ],
    "channels": [
        (WithDepth, {"source": "shot.plate"}, {}),
        ("Propagate", {**MOVED, "source": "n0"}, {"channels": ["Z"]}),
    ],
    "wire": [
        ("Shape", {"source": "shot.plate"}, {"kind": "wire", "points": [0, 20, 320, 150]}),
        ("Matte", {"mattes": ["n0", "shot.matte"]}, {}),
        ("Propagate", {**MOVED, "mask": "n1"}, {}),
    ],
    "shadow": [("Shadow", MOVED, {}), ("Propagate", {**MOVED, "mask": "n0"}, {})],
    "stmap": [("STMap", MOVED, {})],
    "polish": [("Propagate", MOVED, {"candidates": True}), ("Polish", {"fill": "n0"}, {})],
    "vrn": [("VRNInpaint", MOVED, {})],
    "finishing": [("VRNInpaint", {**MOVED, "fill": "fill"}, {})],
    "upscale": [("VRNUpscale", {"source": "shot.plate"}, {})],
    "learned mesh": [
        ("MeshFlowEstimate", PLATE, {"method": "network"}),
        ("MeshFlowComplete", {**PLATE, "flow": "n0"}, {"method": "network"}),
        ("MotionVectors", {"source": "shot.plate", "flow": "n1"}, {}),
    ],
}


@pytest.mark.parametrize("name", NODES)
def test_every_other_path_matches_the_cpus(gpu, trial, name):
    graph = trial.graph(print)
    for number, (kind, inputs, parameters) in enumerate(NODES[name]):
        last = graph.add(f"n{number}", kind, inputs, **parameters)
    found, expected = (
        graph.pull(last, 2, IMAGE, **options) for options in (gpu, {"device": "cpu"})
    )
    for channel in expected.channels:
        a, b = (image.channel(channel, image.data_window) for image in (found, expected))
        assert np.abs(a - b).mean() <= 5e-3 * np.abs(b).mean(), channel


def test_a_plate_goes_up_once(trial, monkeypatch):
    stand_in, shapes = StandIn(monkeypatch), []
    upload = stand_in.upload
    stand_in.upload = lambda array: shapes.append(array.shape) or upload(array)
    trial.remove(device="cuda", threads=1, memory=8 << 20)
    assert shapes.count(trial.plates[0].shape) == len(trial.plates)


def test_a_small_budget_changes_next_to_nothing(gpu):
    trial = Trial.generate(1600, 900, 3)
    tight = trial.remove(**{**gpu, "threads": 1}, video_memory=200 << 20)
    assert mean_difference(tight, trial.remove(**gpu)) < 1e-4


def test_each_kernel_matches_the_cpus(cuda):
    findings = list(check_kernels("cuda"))
    assert len(findings) > 25
    assert [finding for finding in findings if not finding.healthy] == []


def test_each_model_matches_the_cpus(cuda):
    findings = list(check_models("cuda"))
    assert len(findings) >= 6
    assert [finding for finding in findings if not finding.healthy] == []


def test_a_frame_is_the_same_bytes_whatever_the_range_and_threads(cuda, trial, tmp_path):
    whole = trial.remove(**cuda, threads=4)
    for frame in (1, 4):
        alone = trial.graph(print).pull(
            "grain", frame, **cuda, threads=1, cache=tmp_path / f"{frame}"
        )
        assert np.array_equal(alone.colour, whole[frame].colour)


def test_running_out_of_video_memory_is_a_clear_error(cuda):
    graph = Trial.generate(3000, 1700, 1).graph(print)
    graph.add("fine", "MeshFlowEstimate", PLATE, analysis_size=4000)
    with pytest.raises(CleanplateError, match=r"fine.*64M of video memory"):
        graph.pull("fine", **cuda, video_memory=64 << 20)
