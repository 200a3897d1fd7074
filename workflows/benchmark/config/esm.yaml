# Needs the esm extra. The embeddings are cached, so only a first run shows their time.
output: results/esm
datasets:
  scop-1.53:
    public: scop-1.53
    sequences: scop.1.53.1e-25.fasta
    membership: all_seq_fam_membership.txt
  superfamily:
    public: scope-2.06
    sequences: astral-scopedom-seqres-gd-sel-gs-bib-40-2.06.fa
    scop_level: superfamily
kernels:
  esm: esm("facebook/esm2_t12_35M_UR50D") + alignment()
  weighted: 0.3*esm("facebook/esm2_t12_35M_UR50D") + alignment()  # chosen on the training set
peers: []
shuffled: false
