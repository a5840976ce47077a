"""Checks that Blender's compositor, given our STMap and the reference frame, reproduces our warp.

    python benchmarks/blender_stmap.py PYTHON_WITH_BPY

Our warp is the reference frame carried into a hole as a clean plate, with no relighting or grain.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import OpenImageIO as oiio
from removal import make_shot

from cleanplate.api import remove_graph

SIZE = 360, 640
BLENDER = """
import sys, bpy
reference, stmap, out = sys.argv[1:]
scene = bpy.context.scene
tree = scene.compositing_node_group = bpy.data.node_groups.new("warp", "CompositorNodeTree")
tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
warp = tree.nodes.new("CompositorNodeMapUV")
warp.inputs["Interpolation"].default_value = "Bilinear"
for path, socket in ((reference, "Image"), (stmap, "UV")):
    node = tree.nodes.new("CompositorNodeImage")
    node.image = bpy.data.images.load(path)
    node.image.colorspace_settings.name = "Non-Color"
    source = node.outputs["Image"]
    if socket == "UV":  # Blender takes the map's third channel as its alpha.
        add = tree.nodes.new("ShaderNodeVectorMath")
        add.inputs[1].default_value = 0, 0, 1
        tree.links.new(source, add.inputs[0])
        source = add.outputs[0]
    tree.links.new(source, warp.inputs[socket])
tree.links.new(warp.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
scene.render.resolution_x, scene.render.resolution_y = node.image.size
scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", out
bpy.ops.render.render(write_still=True)
"""


def read(path):
    return oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)[..., :3]


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        make_shot(folder, SIZE, 16, "object")
        plate, mask, out, maps = (folder / f"{n}.####.exr" for n in ("plate", "mask", "out", "st"))
        paint = [(1001, reference := folder / "plate.1001.exr")]
        options = {"clean_plates": paint, "relight": False, "regrain": False, "stmap": maps}
        remove_graph(plate, mask, out, **options).render("1016", cache=folder / "cache")
        files = reference, folder / "st.1016.exr", folder / "blender.exr"
        subprocess.run([sys.argv[1], "-c", BLENDER, *files], check=True, stdout=subprocess.DEVNULL)
        ours, theirs = read(folder / "out.1016.exr"), read(files[2])
        hole = read(folder / "mask.1016.exr")[..., 0] > 0
        for label, other in (("Blender", theirs), ("no warp", read(reference))):
            grey = [cv2.GaussianBlur(picture[..., 1], (0, 0), 1.5) for picture in (ours, other)]
            slopes = np.stack([slope[hole] for slope in np.gradient(grey[0])], axis=1)
            shift = np.linalg.lstsq(slopes, (grey[1] - grey[0])[hole])[0]
            decibels = -10 * np.log10(np.square(ours - other)[hole].mean())
            print(f"{label}: {decibels:.1f} dB from ours, shifted by {np.hypot(*shift):.3f} px")


if __name__ == "__main__":
    main()
