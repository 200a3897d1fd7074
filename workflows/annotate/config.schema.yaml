$schema: https://json-schema.org/draft/2020-12/schema
description: Settings of the annotate workflow. Paths are relative to where Snakemake runs.
type: object
additionalProperties: false
required: [queries]
oneOf:
  - required: [training]
  - {required: [database], properties: {labels: {maxProperties: 0}}}
$defs:
  path: {type: string, pattern: "^[^{}]+$", description: Snakemake reads braces as wildcards.}
properties:
  output: {$ref: "#/$defs/path", default: results/annotate}
  training:
    description: FASTA files of labelled sequences.
    type: array
    minItems: 1
    items: {$ref: "#/$defs/path"}
  database: {type: string, pattern: "^[a-z]+$", description: A name that protsvm build lists.}
  downloads: {$ref: "#/$defs/path", description: As in protsvm build.}
  mirror: {type: string, description: As in protsvm build.}
  labels:
    description: As the options of protsvm train. With none, SCOP headers at family level.
    type: object
    default: {}
    additionalProperties: false
    properties:
      table: {$ref: "#/$defs/path"}
      column: {type: string}
      from_files: {type: boolean}
      pattern: {type: string}
      separator: {type: string, minLength: 1}
      hierarchy: {type: string, minLength: 1}
      names: {$ref: "#/$defs/path"}
      level: {enum: [class, fold, superfamily, family]}
      scop_cla: {$ref: "#/$defs/path"}
      scop_des: {$ref: "#/$defs/path"}
  background: {$ref: "#/$defs/path", description: FASTA file of known non-members.}
  groups: {$ref: "#/$defs/path", description: As in protsvm train.}
  sensitive: {type: boolean, default: false, description: As in protsvm train.}
  kernel: {type: string, default: alignment()}
  C: {type: number, exclusiveMinimum: 0, default: 10}
  method: {enum: [dense, local, disk], description: "By default, what protsvm train would take."}
  queries:
    description: For each name, a file, folder or archive. Its calls go to calls/NAME.tsv.
    type: object
    minProperties: 1
    propertyNames: {type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9_.-]*$"}
    additionalProperties: {$ref: "#/$defs/path"}
  command: {enum: [classify, scan], default: classify}
  metagenome: {type: boolean, description: As in protsvm classify.}
  genetic_code: {type: integer, minimum: 1, description: As in protsvm classify.}
  min_confidence: {type: number, minimum: 0, maximum: 1}
  unknown_prior: {type: number, minimum: 0, exclusiveMaximum: 1}
  tiles: {type: integer, minimum: 1, default: 4, description: Jobs for the kernel values.}
  embedding_tiles: {type: integer, minimum: 1, default: 4, description: Jobs for sensitive.}
  family_groups: {type: integer, minimum: 1, default: 2, description: Jobs for the SVMs.}
  shards: {type: integer, minimum: 1, default: 2, description: Jobs for a query of many proteins.}
  threads: {type: integer, minimum: 1, default: 2, description: For each job.}
  memory_mb: {type: integer, minimum: 300, default: 2000, description: For each job.}
  training_memory_mb:
    type: integer
    minimum: 300
    description: For the jobs that train. By default, 1.5 times the plan's, or else memory_mb.
