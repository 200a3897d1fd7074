output: results/superfamily
datasets:
  superfamily:
    public: scope-2.06
    sequences: astral-scopedom-seqres-gd-sel-gs-bib-40-2.06.fa
    scop_level: superfamily
    variants:
      avx2: {simd: avx2}
kernels:
  alignment: alignment()
  mismatch: mismatch(5,1)
peers:
  - phmmer
  - phmmer-loose
  - blastp
  - blastp-sensitive
  - mmseqs2
  - mmseqs2-sensitive
  - diamond
  - diamond-ultra
  - diamond-uncorrected
  - profile-hmms
  - profile-hmms-max
