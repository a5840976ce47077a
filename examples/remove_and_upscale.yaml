# Removes a subject and its shadow, and delivers the shot at twice the size, as a farm job.
# From the top of the checkout:
#   cleanplate demo
#   cleanplate farm examples/remove_and_upscale.yaml --to openjd --chunk 8 \
#     --cache cleanplate-demo/cache --output cleanplate-demo/job.yaml
#   openjd run cleanplate-demo/job.yaml
# For a shot of your own, add --set plate=..., --set roto=... and --set output=...
version: 1
variables:
  plate: ../cleanplate-demo/plate/demo_plate.####.exr
  roto: ../cleanplate-demo/roto/demo_roto.####.exr
  grow: 8
  output: ../cleanplate-demo/large/demo_large.####.exr
nodes:
  plate:
    type: Reader
    path: ${plate}
  roto:
    type: Reader
    path: ${roto}
  # Roto that hugs its subject leaves an outline, from motion blur and the lens.
  subject:
    type: Matte
    inputs: {mattes: [roto]}
    grow: ${grow}
  rough_visible:
    type: MeshFlowEstimate
    inputs: {source: plate, mask: subject}
    quality: draft
    analysis_size: 400
  rough_motion:
    type: MeshFlowComplete
    inputs: {source: plate, mask: subject, flow: rough_visible}
    analysis_size: 400
  shadow:
    type: Shadow
    inputs: {source: plate, mask: subject, flow: rough_motion}
    analysis_size: 400
  visible:
    type: MeshFlowEstimate
    inputs: {source: plate, mask: shadow}
  motion:
    type: MeshFlowComplete
    inputs: {source: plate, mask: shadow, flow: visible}
  fill:
    type: Propagate
    inputs: {source: plate, mask: shadow, flow: motion}
  grain:
    type: Regrain
    inputs: {source: plate, mask: shadow, flow: motion, fill: fill}
  large:
    type: VRNUpscale
    inputs: {source: grain}
    scale: 2
  out:
    type: Writer
    inputs: {source: large}
    path: ${output}
