"""Simulated DNA, and the files that annotators write of it."""

import random

from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Seq import reverse_complement

import protsvm


def proteins(count, domains=2):
    """Made of the sample's domains, so that their genes are as long as real ones."""
    texts = [record.sequence.replace("X", "A") for record in protsvm.load_sample()[0]]
    chance = random.Random(count)
    return ["M" + "".join(chance.choices(texts, k=domains)) for _ in range(count)]


def junk(size, seed=0):
    return "".join(random.Random(seed).choices("ACGT", [3, 2, 2, 3], k=size))


def gene(protein, code=11):
    """With a stop codon, and a taste for A and T at the third place."""
    table, chance = unambiguous_dna_by_id[code].forward_table, random.Random(protein)
    codons = {}
    for codon, residue in table.items():
        codons.setdefault(residue, []).extend([codon] * (6 if codon[2] in "AT" else 1))
    return "".join(chance.choice(codons.get(each, ["GCT"])) for each in protein) + "TAA"


def contig(texts, code=11):
    """Genes on alternating strands, each behind a ribosome's site; and their places."""
    dna, places = "", []
    for number, protein in enumerate(texts):
        coding, lead = gene(protein, code), f"{junk(40, number)}TAACTAACTAAAGGAGGTTTCAT"
        start = len(dna) + 1 + (0 if number % 2 else len(lead))
        places.append((start, start + len(coding) - 1, "-" if number % 2 else "+"))
        dna += reverse_complement(lead + coding) if number % 2 else lead + coding
        dna += "TTAATTAATTAA"
    return dna, places


def gff(features, **contigs):
    """From lines with spaces in place of tabs, and without the source and the score."""
    lines = ["{}\t.\t{}\t{}\t{}\t.\t{}\t{}\t{}\n".format(*line.split()) for line in features]
    fasta = "".join(f">{name}\n{dna}\n" for name, dna in contigs.items())
    return "##gff-version 3\n" + "".join(lines) + (fasta and f"##FASTA\n{fasta}")
