$schema: https://json-schema.org/draft/2020-12/schema
description: Settings of the benchmark workflow. Paths may use $PROTSVM_DATA.
type: object
additionalProperties: false
required: [datasets, kernels]
$defs:
  name: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]*$"}
  peers:
    description: Those that are not installed are left out, and the report says so.
    type: array
    uniqueItems: true
    items: {enum: [phmmer, blastp, mmseqs2, diamond, profile-hmms]}
properties:
  output: {type: string, pattern: "^[^{}]+$", default: results/benchmark}
  threads: {type: integer, minimum: 1, default: 2}
  memory_mb: {type: integer, minimum: 300, default: 4000}
  datasets:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        sample: {const: true, description: The bundled sample.}
        public: {type: string, description: A set of protsvm datasets. Paths are then inside it.}
        sequences: {type: string}
        split: {type: string, description: "TSV of id, label and role: train, test or unknown."}
        scop_level: {enum: [superfamily, family], description: Split by the SCOP headers.}
        membership: {type: string, description: A Liao & Noble table.}
        outsiders: {type: string, description: FASTA file of real non-members.}
        peers: {$ref: "#/$defs/peers"}
        sparse: {type: boolean, description: Also train alignment() on the sparse matrix.}
        variants:
          description: Further ways to classify the queries.
          type: object
          propertyNames: {$ref: "#/$defs/name"}
          additionalProperties:
            type: object
            additionalProperties: false
            properties:
              candidates: {type: integer, minimum: 0}
              simd: {enum: [avx512, avx2, neon, portable]}
      oneOf:
        - required: [sample]
        - required: [sequences, split]
        - required: [sequences, scop_level]
        - required: [sequences, membership]
  kernels:
    description: A spec for each name.
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {type: string}
  C:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: number, exclusiveMinimum: 0}
    default: [10]
  peers: {$ref: "#/$defs/peers", default: [phmmer]}
  shuffled: {type: boolean, default: true, description: Also classify the queries shuffled.}
