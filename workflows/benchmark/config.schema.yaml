$schema: https://json-schema.org/draft/2020-12/schema
description: Settings of the benchmark workflow. Paths may use $PROTSVM_DATA.
type: object
additionalProperties: false
required: [datasets, kernels]
$defs:
  name: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]*$"}
  peers:
    description: Names from peers.yaml. The report says which are not installed.
    type: array
    uniqueItems: true
    items: {$ref: "#/$defs/name"}
properties:
  output: {type: string, pattern: "^[^{}]+$", default: results/benchmark}
  rows:
    description: The rows to run, as shell patterns of ROW or DATASET/ROW, with spaces between.
    type: string
    default: "*"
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
        labels: {type: string, description: TSV of id and label for the sequences.}
        queries: {type: string, description: FASTA file of queries.}
        truth:
          type: string
          description: TSV of id, label and role for the queries. Each role gets its own top-1.
        label_separator: {type: string, minLength: 1, description: As in protsvm train.}
        hierarchy: {type: string, minLength: 1, description: As in protsvm train.}
        ranking:
          description: What ranks a peer's calls. identity stands for identity x query coverage.
          enum: [evalue, identity]
        many:
          description: Also time these rows on so many queries, which are mutated copies.
          type: object
          additionalProperties: false
          required: [count, rows]
          properties:
            count: {type: integer, minimum: 1}
            rows: {type: array, items: {type: string}}
        outsiders: {type: string, description: FASTA file of real non-members.}
        peers: {$ref: "#/$defs/peers"}
        variants:
          description: Further ways to train alignment(), or to classify with it.
          type: object
          propertyNames: {$ref: "#/$defs/name"}
          additionalProperties:
            type: object
            additionalProperties: false
            properties:
              train: {type: string, description: Flags of protsvm train.}
              classify: {type: string, description: Flags of protsvm classify.}
              simd: {enum: [avx512, avx2, neon, portable]}
      oneOf:
        - required: [sample]
        - required: [sequences, split]
        - required: [sequences, scop_level]
        - required: [sequences, membership]
        - required: [sequences, labels, queries, truth]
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
  peer_settings:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [tool, flags]
      properties:
        tool: {enum: [phmmer, blastp, mmseqs2, diamond, profile-hmms]}
        flags: {type: string}
  shuffled: {type: boolean, default: true, description: Also classify the queries shuffled.}
