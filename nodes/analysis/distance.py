"""How far each pixel is from a shape. It stays on the CPU."""

import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags


def distance_from(flags: Flags) -> Floats:
    import cv2

    return np.asarray(cv2.distanceTransform((~flags).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5))
