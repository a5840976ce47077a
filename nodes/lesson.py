"""A training example, from a node that corrects a fill with a network."""

from dataclasses import dataclass

from cleanplate.engine.contract.ports import PortType
from cleanplate.kernels.kernel import Floats

LESSON = PortType("lesson")


@dataclass(frozen=True, eq=False)
class Lesson:
    """For training, on a plate whose mask hides nothing that is unwanted."""

    given: Floats
    truth: Floats
    """What the plate holds under the mask, and then how much each pixel counts."""
