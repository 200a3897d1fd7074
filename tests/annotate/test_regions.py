import numpy as np
from simulated import Evolution, enzymes

from protsvm.annotate.regions import HitFinder, window_regions
from protsvm.annotate.scorer import Scorer
from protsvm.io.encoded import encode
from protsvm.model.storage import read_model

QUERIES = enzymes().queries


def test_a_hit_is_widened_to_its_target_but_not_into_a_better_hit(enzyme_model):
    """Each protein has a domain whose first 25 residues are lost."""
    evolution, whole, part = Evolution(0), QUERIES["1.1.1.1"], QUERIES["2.7.11.2"][25:]
    proteins = ["X" * 60 + part + "X" * 40, whole + part, evolution.protein(1450) + "X" * 25 + part]
    regions = HitFinder(Scorer(read_model(enzyme_model))).regions(encode(proteins))
    for expected in [(0, 35, 135), (1, 0, 110), (1, 110, 185), (2, 1450, 1550)]:
        nearest = min(
            regions, key=lambda each: np.abs(np.subtract(each, expected) * [99, 1, 1]).sum()
        )
        assert nearest.protein == expected[0]
        np.testing.assert_allclose(nearest[1:], expected[1:], atol=4)


def test_every_stretch_of_a_training_length_has_a_window_like_it():
    regions = window_regions(np.arange(60, 200), encode(["A" * 500, "A" * 30]))
    starts, stops = np.array([region[1:] for region in regions if region.protein == 0]).T
    for size in (70, 100, 140, 190):
        for start in range(0, 501 - size, 10):
            shared = np.minimum(stops, start + size) - np.maximum(starts, start)
            assert (shared / np.maximum(stops - starts, size)).max() > 0.75
    assert [region for region in regions if region.protein == 1] == [(1, 0, 30)]
    assert (starts.min(), stops.max()) == (0, 500)
