# Cleans the demo's shot, with a matte that grows over time. From the top of the checkout:
#   cleanplate demo && cleanplate run examples/remove.yaml
version: 1
variables:
  folder: ../cleanplate-demo
nodes:
  plate:
    type: Reader
    path: ${folder}/plate/demo_plate.####.exr
  roto:
    type: Reader
    path: ${folder}/roto/demo_roto.####.exr
  mask:
    type: Matte
    inputs: {mattes: [roto]}
    grow:
      keys: {1001: 1, 1024: 4}
  visible:
    type: MeshFlowEstimate
    inputs: {source: plate, mask: mask}
  motion:
    type: MeshFlowComplete
    inputs: {source: plate, mask: mask, flow: visible}
  fill:
    type: Propagate
    inputs: {source: plate, mask: mask, flow: motion}
  out:
    type: Writer
    inputs: {source: fill}
    path: ${folder}/grown/demo_grown.####.exr
