"""The built-in port types."""

from cleanplate.engine.contract.ports import PortType
from cleanplate.engine.values.fill import Fill
from cleanplate.engine.values.roto import matte_of

IMAGE = PortType("image", accepts={"fill": Fill.composite})
MATTE = PortType("matte", accepts={"image": matte_of})
FILL = PortType("fill")
MESH_FLOW = PortType("mesh flow")
