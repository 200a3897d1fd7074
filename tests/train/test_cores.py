"""Which part of a member carries its label."""

import numpy as np
import pytest
from simulated import Evolution

import protsvm


@pytest.fixture(scope="module")
def cores(tmp_path_factory):
    """By the id of a member without its number, and then by its labels: the pieces."""
    evolution = Evolution(0)
    A, B, GUEST = (evolution.protein(length) for length in (150, 120, 70))

    def relative(root):
        return evolution.relative(root, 0.25)

    host = relative(A)
    members = {
        f"{name}{i} {name}": relative(r)
        for name, r in zip("ab", (A, B), strict=True)
        for i in range(8)
    }
    members |= {
        "passenger a": relative(A) + GUEST,
        "insert a": host[:80] + GUEST[::-1] + host[80:],
        "both a;b": relative(B) + relative(A),
        "tagged c": "MGSSHHHHHHSSGLVPRGSH" + evolution.protein(90),
        **{f"part{i} b (Fragment)": relative(B)[:50] for i in range(20)},
    }
    path = tmp_path_factory.mktemp("cores") / "members.fa"
    path.write_text("".join(f">{header}\n{text}\n" for header, text in members.items()))
    labels = [header.split()[1] for header in members]
    model = protsvm.ProteinClassifier(label_separator=";").fit(protsvm.read_fasta(path), labels)
    found, data = model._model.targets.cores, model._model.data
    pieces = np.split(found.pieces, found.starts[1:-1])
    names = [data.ids[member].rstrip("0123456789") for member in found.members]
    return model, {(name, *found.labels[i]): pieces[i] for i, name in enumerate(names)}


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (("a", "a"), [[0, 150]]),
        (("passenger", "a"), [[0, 150]]),
        (("insert", "a"), [[0, 80], [150, 220]]),
        (("both", "b"), [[0, 120]]),
        (("both", "a"), [[120, 270]]),
        (("tagged", "c"), [[20, 110]]),
        (("b", "b"), [[0, 120]]),  # though most of its family are fragments
    ],
    ids=str,
)
def test_a_core_is_what_the_labels_other_members_share(cores, key, expected):
    np.testing.assert_allclose(cores[1][key], expected, atol=8)


def test_a_fragment_among_the_members_does_not_make_a_fragment_complete(cores):
    model = cores[0]
    member = model._model.data.sequences.strings()[list(model._model.data.ids).index("part0")]
    table = model.classify([Evolution(1).relative(member, 0.04)])
    assert (table.family[0], table.match[0]) == ("b", "partial")
    assert table.complete[0] == pytest.approx(50 / 120, abs=0.05)
