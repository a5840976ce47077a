"""Video-Restoration-Net's three training steps, the third in its two halves."""

from cleanplate.networks.vrn.generator import Depth
from cleanplate.training.course import Stage

DEPTHS = {
    "1 encoder-decoder": Depth.ENCODER_DECODER,
    "2 non-local": Depth.NON_LOCAL,
    "3 refiner": Depth.REFINED,
    "3 whole": Depth.REFINED,
    "3 whole, no critic": Depth.REFINED,
}


def vrn_stages(preset: str, trained: bool) -> list[Stage]:
    """The paper's shares are its epochs. On a short budget, frozen parts are time lost."""
    finish = Stage("3 whole, no critic", 96)
    if trained:
        return [finish]
    shares = (100, 500, 300, 200) if preset == "paper" else (3, 0.4, 0.3, 0.3)
    stages = [
        Stage("1 encoder-decoder", shares[0], ("encoder", "decoder")),
        Stage("2 non-local", shares[1], ("non_local", "decoder"), adversarial=True),
        Stage("3 refiner", shares[2], ("refiner", "tail"), adversarial=True),
        Stage("3 whole", shares[3], adversarial=True),
    ]
    return stages if preset == "paper" else [*stages, finish]
