"""MaskTracker's method sam2, and how its model is loaded."""

import selectors
import socket
import subprocess
import sys

import numpy as np
import pytest

from cleanplate.api import GraphError, NodeError
from cleanplate.nodes.mask_tracker.sam2 import checkpoint

from support.files import same_bits
from support.shots import FIRST, load_frames
from support.tracking import BLUE, Rolling, overlap, with_ball


@pytest.fixture
def short(tmp_path):
    return Rolling(tmp_path, [60, 70, 80])


def test_sam2_is_spared_every_other_frame_of_calm_motion(tmp_path, monkeypatch):
    from cleanplate.nodes.mask_tracker.sam2.network import Network

    pictures, see = [], Network.see
    monkeypatch.setattr(Network, "see", lambda *given: pictures.append(1) or see(*given))
    shot = Rolling(tmp_path, [80, 78, 76, 74])
    assert shot.scores(shot.key(0), method="sam2").min() > 0.9
    assert len(pictures) == 2


def test_sam2_gives_the_same_bytes_on_any_threads(short, tmp_path):
    graph = short.graph(short.key(0), method="sam2")
    one, other = (
        graph.pull("track", FIRST + 2, threads=n, cache=tmp_path / str(n)) for n in (1, 3)
    )
    assert one.region
    assert same_bits(one.alpha, other.alpha)


@pytest.mark.parametrize(
    "keys", [["1002=box:53,39,88,74"], ["1002=point:70,56", "1002=not:20,20"]], ids=str
)
def test_sam2_tracks_from_a_box_or_points(short, keys):
    assert short.scores(keys, method="sam2").min() > 0.9


@pytest.mark.parametrize("method", ["flow", "sam2"])
def test_a_negative_point_trims_the_track_that_reaches_it(short, method):
    short.frames, others = zip(
        *(with_ball(f, 130, 56, 14, BLUE) for f in short.frames), strict=True
    )
    short.save()
    both = short.key(0, np.maximum(short.mattes[0], others[0]))
    assert short.track(both, method=method)[2][56, 130] == 1
    found = short.track([both, "1002=not:130,56"], method=method)
    assert overlap(found[2], short.mattes[2]) > 0.85


def test_sam2_from_a_folder_is_silent_and_leaves_the_process_alone(short, tmp_path):
    for file in checkpoint.model_files(checkpoint.DEFAULT_MODEL):
        (tmp_path / file.name).symlink_to(file)
    (tmp_path / "kernels.py").touch()  # As in a clone, this hides one of transformers' packages.
    script = """
import os, sys, cv2, torch  # Importing OpenCV changes LD_LIBRARY_PATH.
from cleanplate.api import track_graph
def state():
    random = torch.get_rng_state().tolist()
    return dict(os.environ), torch.get_num_threads(), torch.get_default_dtype(), random
before = state()
track_graph(*sys.argv[1:4], model=sys.argv[4]).render("1002", threads=3)
assert state() == before, set(os.environ.items()) ^ set(before[0].items())
"""
    words = [sys.executable, "-c", script, short.plate, short.key(0), short.output, tmp_path]
    done = subprocess.run(words, capture_output=True, text=True, cwd=tmp_path)
    assert (done.stderr, done.stdout, done.returncode) == ("", "", 0), done.stderr
    assert overlap(load_frames(short.output)[0], short.mattes[1]) > 0.9


def test_a_download_survives_a_hub_timeout_of_decades(monkeypatch):
    import huggingface_hub as hub
    import huggingface_hub.constants

    def download(model, name, **_):
        ours, theirs = socket.socketpair()
        with ours, theirs, selectors.DefaultSelector() as waiting:
            waiting.register(ours, selectors.EVENT_WRITE)
            waiting.select(hub.constants.HF_HUB_ETAG_TIMEOUT)
        return name

    monkeypatch.setattr(hub.constants, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert [file.name for file in checkpoint.model_files("studio/model")] == [*checkpoint.FILES]


def test_our_attention_is_transformers_own():
    import torch

    from cleanplate.nodes.mask_tracker.sam2.attention import (
        MemoryAttention,
        WindowAttention,
        encode,
    )

    model = checkpoint.load(checkpoint.DEFAULT_MODEL)
    random = torch.Generator().manual_seed(0)
    for block in model.vision_encoder.backbone.blocks[:6]:
        hidden = torch.randn((1, 24, 24, block.dim), generator=random)
        expected = block(hidden)
        block.attn = WindowAttention(block.attn)
        torch.testing.assert_close(encode(block, hidden), expected, atol=1e-3, rtol=1e-3)

    config = model.config
    config.memory_attention_rope_feat_sizes = [3, 3]
    theirs = type(model.memory_attention)(config).eval()
    theirs.load_state_dict(model.memory_attention.state_dict())
    tokens, memory, places = (torch.randn(s, generator=random) for s in [(9, 256), *[(22, 64)] * 2])
    expected = theirs(tokens[:, None], memory[:, None], None, places[:, None], 4)
    ours = MemoryAttention(model, 3)(tokens, memory, places, 4)
    torch.testing.assert_close(ours, expected.view(9, 256), atol=1e-3, rtol=1e-3)


def test_without_the_extra_the_error_says_what_to_do(short, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(GraphError, match=r"cleanplate\[track\].*method flow"):
        short.track(short.key(0), method="sam2")
    assert short.scores(short.key(0)).min() > 0.9


def test_a_folder_that_holds_no_model_is_named(short, tmp_path):
    with pytest.raises(GraphError, match=r"has no config\.json or model\.safetensors"):
        short.track(short.key(0), method="sam2", model=tmp_path)
    for name in checkpoint.FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(NodeError, match="is not a SAM 2 video model"):
        short.track(short.key(0), method="sam2", model=tmp_path)
