output: results/scop-1.53
datasets:
  scop-1.53:
    public: scop-1.53
    sequences: scop.1.53.1e-25.fasta
    membership: all_seq_fam_membership.txt
kernels:
  spectrum: spectrum(3)
  mismatch: mismatch(5,1)
  alignment: alignment()
C: [1, 10]
