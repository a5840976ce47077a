import numpy as np
import pytest

from cleanplate.engine.values.mesh_flow import BACKGROUND, BACKWARD, FORWARD

from support.files import same_bits
from support.learned import motion_graph, panning_shot, untrained_weights

NETWORK = {"method": "network"}


@pytest.mark.parametrize(
    ("estimate", "complete"), [(NETWORK, {}), ({}, NETWORK), (NETWORK, NETWORK)]
)
def test_a_pan_is_recovered_under_the_hole(tmp_path, estimate, complete):
    panning_shot(tmp_path, under=np.nan, speed=5, frames=4)
    meshes = motion_graph(tmp_path, estimate, complete)[0].pull("motion", 1).meshes
    for side, shift in ((BACKWARD, 5), (FORWARD, -5)):
        x, y = meshes[side, BACKGROUND, :, 3:7, 5:8]
        assert np.hypot(x - shift, y).mean() < 0.4


def test_the_thread_count_changes_no_bit(tmp_path):
    panning_shot(tmp_path, frames=3)
    graph, _ = motion_graph(tmp_path, NETWORK, NETWORK)
    flows = [graph.pull("motion", 1, threads=n, cache=tmp_path / str(n)) for n in (1, 3)]
    assert same_bits(flows[0].meshes, flows[1].meshes)


def test_other_weights_at_the_same_path_are_not_served_from_the_cache(tmp_path):
    from cleanplate.networks.catalogue import shipped

    panning_shot(tmp_path, frames=2)
    chosen = tmp_path / "mesh.safetensors"
    graph, _ = motion_graph(tmp_path, {**NETWORK, "weights": chosen, "cuts": []})
    chosen.write_bytes(shipped("mesh").read_bytes())
    assert np.median(graph.pull("visible", 0).meshes[FORWARD, BACKGROUND, 0]) < -3
    untrained_weights(chosen, "mesh")
    assert not graph.pull("visible", 0).meshes[FORWARD, BACKGROUND].any()
