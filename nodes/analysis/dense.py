"""A mesh as a vector for every pixel of the file."""

from cleanplate.engine.values.mesh_flow import Layout
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.mesh import CELL
from cleanplate.kernels.planes import resample


def dense_motion(mesh: Floats, layout: Layout, region: Region) -> Floats:
    """(2, h, w): x and y displacements in file pixels, y down, of a whole proxy's mesh."""
    cell = CELL * layout.factor
    top, left = region.top - layout.top + 0.5, region.left - layout.left + 0.5
    return resample(download(mesh) * layout.factor, region.shape, 1 / cell, top / cell, left / cell)
