# Cleans the demo's shot and delivers it at twice the size, as a farm job. From the top of the checkout:
#   cleanplate demo
#   cleanplate farm examples/remove_and_upscale.yaml --to openjd --chunk 8 \
#     --cache cleanplate-demo/cache --output cleanplate-demo/job.yaml
#   openjd run cleanplate-demo/job.yaml
# For a shot of your own, add --set plate=..., --set roto=... and --set output=...
version: 1
variables:
  plate: ../cleanplate-demo/plate/demo_plate.####.exr
  roto: ../cleanplate-demo/roto/demo_roto.####.exr
  output: ../cleanplate-demo/large/demo_large.####.exr
nodes:
  plate:
    type: Reader
    path: ${plate}
  roto:
    type: Reader
    path: ${roto}
  visible:
    type: MeshFlowEstimate
    inputs: {source: plate, mask: roto}
  motion:
    type: MeshFlowComplete
    inputs: {source: plate, mask: roto, flow: visible}
  fill:
    type: Propagate
    inputs: {source: plate, mask: roto, flow: motion}
  grain:
    type: Regrain
    inputs: {source: plate, mask: roto, flow: motion, fill: fill}
  large:
    type: VRNUpscale
    inputs: {source: grain}
    scale: 2
  out:
    type: Writer
    inputs: {source: large}
    path: ${output}
