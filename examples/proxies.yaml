# Makes half-size JPEGs of a shot:
#   cleanplate run examples/proxies.yaml --scale 0.5 \
#     --set plate=/shots/sh010.####.exr --set output=/proxies/sh010
version: 1
variables:
  plate:
  output:
nodes:
  plate:
    type: Reader
    path: ${plate}
  out:
    type: Writer
    inputs: {source: plate}
    path: ${output}.####.jpg
    compression: jpeg:90
