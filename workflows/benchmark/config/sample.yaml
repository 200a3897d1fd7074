# The default: it runs offline. config.schema.yaml lists every setting.
datasets:
  sample: {sample: true}
kernels:
  alignment: alignment()
  mismatch: mismatch(5,1)
peers: [phmmer]
