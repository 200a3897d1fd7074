# The bundled sample. config.schema.yaml lists every setting.
training: [data/scop_sample/train.fa]
queries:
  sample: data/scop_sample/queries.fa
