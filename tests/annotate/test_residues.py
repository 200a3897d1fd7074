"""Close families, which a few residues tell apart."""

import numpy as np
import pytest
from simulated import Evolution

import protsvm

EVOLUTION = Evolution(0)
ROOT = EVOLUTION.protein(34) + "E" + EVOLUTION.protein(68) + "G" + EVOLUTION.protein(146)


def with_residue(text, number, letter):
    return text[: number - 1] + letter + text[number:]


def allele(letter, share=0.04):
    """Any residue may vary but E35, and that at 104 is given."""
    return with_residue(with_residue(EVOLUTION.relative(ROOT, share), 35, "E"), 104, letter)


@pytest.fixture(scope="module")
def spectra():
    """Each broad allele has a narrow twin, and so a nearest neighbour with the wrong label."""
    narrow = [allele("G") for _ in range(40)]
    broad = [allele("S") for _ in range(30)]
    model = protsvm.ProteinClassifier().fit(narrow + broad, ["narrow"] * 40 + ["broad"] * 30)
    return model, narrow, broad


def test_one_residue_outweighs_the_nearest_neighbour(spectra):
    model, narrow, broad = spectra
    queries = [with_residue(text, 104, "S") for text in narrow[:10]]
    queries += [with_residue(text, 104, "G") for text in broad[:10]]
    table = model.classify(queries)
    assert table.best_family.tolist() == ["broad"] * 10 + ["narrow"] * 10
    assert [each.split()[0] for each in table.deciding] == ["S104"] * 10 + ["G104"] * 10
    assert (model.classify([allele("S") for _ in range(10)]).confidence > 0.7).all()


def test_explain_names_the_deciding_residues(spectra, cli, write, tsv):
    spectra[0].save("m")
    query = write("q.fa", {"q": "MSTNPKPQRK" + with_residue(spectra[1][0], 104, "S")})
    assert not cli("explain", "m", query, "--pictures", 0, "-o", "why").status
    assert tsv("why/summary.tsv").deciding[0] == "S114"


def test_a_change_at_an_invariant_position_is_listed_and_lowers_the_confidence():
    evolution, roots = Evolution(1), [ROOT[:120], Evolution(2).protein(120)]
    fixed = [20, 35, 50, 77, 104]

    def member(root, share):
        text = evolution.relative(root, share)
        return "".join(root[i] if i + 1 in fixed else letter for i, letter in enumerate(text))

    texts = [member(root, 0.35) for root in roots for _ in range(30)]
    model = protsvm.ProteinClassifier().fit(texts, list("a" * 30 + "b" * 30))
    intact = member(roots[0], 0.35)
    dead = "X" * 10 + with_residue(with_residue(intact, 35, "A"), 104, "P")
    table = model.classify(["X" * 10 + intact, dead])
    assert table.changed.tolist() == ["", "E45A G114P"]
    assert table.confidence[1] < table.confidence[0]


def test_a_new_allele_gets_its_gene_family_and_no_known_allele():
    evolution, genes = Evolution(3), ["blaA", "blaB", "blaC", "blaD"]
    roots = {gene: evolution.protein(200) for gene in genes}
    alleles = {f"{g}-{i}": evolution.relative(roots[g], 0.01) for g in genes for i in range(20)}
    parents = {name: name.partition("-")[0] for name in alleles}
    with pytest.warns(protsvm.ProtsvmWarning, match="too few"):
        model = protsvm.ProteinClassifier().fit(alleles, list(alleles), parents=parents)
    new = [evolution.relative(alleles[f"{gene}-3"], 0.005) for gene in genes]
    table = model.classify([*new, alleles["blaB-3"]])
    assert table.family.tolist() == [""] * 4 + ["blaB-3"]
    assert table.deepest.tolist() == [*genes, "blaB-3"]
    assert np.all(table.deepest_confidence > 0.9)
