# cleanplate run denoise.yaml --set plate=/shots/sh010.####.exr --set output=/shots/calm.####.exr
version: 1
nodes:
  plate:
    type: Reader
    path: ${plate}
  motion:
    type: MeshFlowEstimate
    inputs: {source: plate}
  calm:
    type: TemporalDenoise
    inputs: {source: plate, flow: motion}
  out:
    type: Writer
    inputs: {source: calm}
    path: ${output}
