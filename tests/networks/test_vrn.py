import pytest
import torch
from torch import nn

from cleanplate.networks.catalogue import build
from cleanplate.networks.critic import Critic
from cleanplate.networks.vrn.non_local import NonLocal


def convolutions(module):
    return [(c.stride[0], c.out_channels) for c in module.modules() if isinstance(c, nn.Conv2d)]


def test_the_paper_preset_has_the_sizes_of_the_tables():
    generator = build("inpaint", "paper").generator
    assert convolutions(generator.encoder) == [
        (1, 32), (2, 64), (1, 64), (2, 128), (1, 128), (2, 256), (1, 256),
    ]  # fmt: skip
    assert [n for _, n in convolutions(generator.decoder)] == [256, 128, 128, 64, 64, 32, 32, 3]
    refinement = convolutions(generator.refiner) + convolutions(generator.tail)
    assert [n for _, n in refinement] == [32, 64, 128, 256, 256, 128, 64, 32, 3, 32, 32, 32, 32, 3]
    assert len(generator.non_local) == 3
    assert generator.encoder(torch.zeros(1, 6, 160, 240)).shape == (1, 256, 20, 30)


def test_the_papers_critic_flattens_a_frame_to_19200():
    critic = Critic("paper")
    assert critic.layers[:-5](torch.zeros(2, 3, 160, 240)).shape == (2, 128, 10, 15)
    assert critic.layers[-3].weight.shape == (1024, 614_400 // 32)


def test_the_non_local_block_is_equation_one():
    block, clip = NonLocal(8, None, bias=True), torch.randn(1, 3, 8, 2, 2)
    nn.init.normal_(block.out.weight)
    x = clip[0].permute(0, 2, 3, 1).reshape(-1, 8)
    f = (block.theta(x) @ block.phi(x).T / 2).exp()
    expected = x + block.out(f @ block.g(x) / f.sum(1, keepdim=True))
    torch.testing.assert_close(block(clip, clip)[0].permute(0, 2, 3, 1).reshape(-1, 8), expected)


def test_a_window_sees_all_frames_but_only_its_own_place():
    block, clip = NonLocal(8, 2, bias=True), torch.randn(1, 3, 8, 4, 6)
    nn.init.normal_(block.out.weight)
    changed = clip.clone()
    changed[0, 2, :, 3, 2] += 1
    reached = (block(clip[:, :1], clip) != block(clip[:, :1], changed))[0, 0].any(0)
    assert reached.nonzero().tolist() == [[2, 2], [2, 3], [3, 2], [3, 3]]


@pytest.mark.parametrize("preset", ["compact", "paper"])
def test_an_untrained_upscaler_is_bicubic(preset):
    small = torch.rand(1, 3, 8, 8)
    expected = nn.functional.interpolate(small, scale_factor=2, mode="bicubic")
    torch.testing.assert_close(build("upscale2", preset)(small), expected)
