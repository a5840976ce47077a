"""Motion between a frame and its neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class MeshFlow:
    forward: NDArray[np.float32]
