"""Evidence as named numbers, each of which gets a weight.

The *ranker's* features have a column for each candidate. The *gate's* are of the first candidate.
A saved model names its set, so a set never changes once it is released: add another instead.

``alignment`` serves every kernel with an alignment in it. It is anchored in significance, which
means the same for any training set. ``similarity`` serves the other kernels, and all models of
format 1. It measures a match in *units*: the typical strength of a shuffled sequence's best match.
``language`` serves the second stage of a sensitive model, and starts from what the first found.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from protsvm.base.arrays import Bools, Floats
from protsvm.score.evidence import Evidence

Features: TypeAlias = dict[str, Floats]

_MANY_CLUSTERS = 24  # a family is no better known for having more


class FeatureSet(NamedTuple):
    """Both take the evidence and the unit."""

    ranker: Callable[[Evidence, float], Features]
    gate: Callable[[Evidence, float], Features]


def _similarity_ranker(evidence: Evidence, unit: float) -> Features:
    match = np.maximum(evidence.strength - evidence.chance, 0) / unit
    return {
        "score": evidence.scores,
        "match": np.log1p(match),
        "strong_match": np.sqrt(np.maximum(match, 1)) - 1,
        "similarity": evidence.similarity,
        "size": np.log(np.maximum(evidence.sizes, 1)),
    }


def _similarity_gate(evidence: Evidence, unit: float) -> Features:
    score, chance = evidence.scores[:, 0], evidence.chance[:, 0] / unit
    match = np.log(np.maximum(evidence.strength[:, 0] / unit - chance, 0.25))
    return {
        "constant": np.ones(len(score)),
        "score": np.clip(score + 1, -1, 2),
        "weak_match": np.minimum(match, 0),
        "match": np.clip(match, 0, 1),
        "strong_match": np.maximum(match - 1, 0),
        "similarity": np.clip(evidence.similarity[:, 0], 0, 1),
        "plain_match": -np.log(np.maximum(chance, 0.5) / 0.5),
        "plain_composition": -np.maximum(evidence.skew[:, 0] - 0.1, 0),
        "size": np.log(np.maximum(evidence.sizes[:, 0], 1)),
    }


def _stretch(evidence: Evidence) -> Floats:
    """What undoes the normalising of a fragment, or of a domain within a longer protein."""
    trust = np.clip(evidence.significance / 10, 0, 1)
    return np.exp(np.minimum(np.abs(evidence.length_ratio), 3) * trust / 2)


def _stretched_scores(evidence: Evidence) -> Floats:
    return evidence.biases + (evidence.scores - evidence.biases) * _stretch(evidence)[:, :1]


def _pull(evidence: Evidence) -> Floats:
    """How far the score lies above the bias, with the query's normalising undone."""
    return (evidence.scores - evidence.biases) * np.sqrt(evidence.own_score)


def _alignment_ranker(evidence: Evidence, unit: float) -> Features:
    running = evidence.sizes > 0
    strength = np.maximum(evidence.strength, 0) * running
    best = strength.max(axis=1, keepdims=True)
    significance = np.where(running, evidence.significance, -np.inf)
    top = significance.max(axis=1, keepdims=True).clip(-30, None)
    behind = (best - strength) / (best + 20)
    first = evidence.reordered(np.argsort(-strength, axis=1, kind="stable"))
    stretch = _stretch(first)[:, :1]
    scores = np.clip(evidence.biases + (evidence.scores - evidence.biases) * stretch, -2, 1.5)
    related = np.clip(top / 30, 0, 1)
    closeness = np.clip(first.similarity[:, :1] * stretch, 0, 1)
    vote = evidence.vote * running
    vote = vote / np.maximum(vote.max(axis=1, keepdims=True), 1e-9) - 1
    unlike = np.minimum(np.abs(evidence.length_ratio), 1)
    clusters = np.log(np.clip(evidence.clusters, 1, _MANY_CLUSTERS))
    return {
        "score": scores,
        "score_if_related": scores * related,
        "low_score": np.minimum(scores + 0.6, 0),
        "significance": np.clip(evidence.significance, -6, 10),
        "lead": -behind,
        "lead_if_related": -behind * related,
        "narrow_lead": -np.minimum(behind, 0.1) * related,
        "lead_in_nats": -np.log1p(np.clip(top - evidence.significance, 0, None)),
        "similarity": evidence.similarity * stretch,
        "nearness": -np.log(1.05 - closeness * (1 - behind)),
        "vote": vote,
        "pull": np.log(np.maximum(_pull(evidence), 1)),
        "clusters": clusters,
        "clusters_if_related": clusters * related,
        "member_score": np.clip(evidence.member_score, -1, 1),
        "typical": evidence.typical,
        "like_length": np.minimum(np.abs(first.length_ratio[:, :1]), 1) - unlike,
        "inside": evidence.inside,
        "outside": evidence.outside,
    }


def _rivals(evidence: Evidence) -> Bools:
    """The candidates that do not go with the first."""
    apart = (evidence.overlap[:, 0] < 0.5) & (evidence.overlap[:, :, 0] < 0.5)
    rivals: Bools = apart & (evidence.sizes > 0)
    return rivals


def _alignment_gate(evidence: Evidence, unit: float) -> Features:
    rivals, strength = _rivals(evidence), np.maximum(evidence.strength, 0)
    significance, ratio = evidence.significance[:, 0], evidence.length_ratio[:, 0]
    rival = np.where(rivals, evidence.significance, 0).max(axis=1, initial=0)
    lead = 1 - np.where(rivals, strength, 0).max(axis=1) / np.maximum(strength[:, 0], 1)
    score, stretched = evidence.scores[:, 0], _stretched_scores(evidence)[:, 0]
    similarity = np.clip(evidence.similarity[:, 0] * _stretch(evidence)[:, 0], 0.01, 1)
    inside, outside = evidence.inside[:, 0], evidence.outside[:, 0]
    related, contested = np.clip(significance / 20, 0, 1), np.clip(rival / 20, 0, 1)
    pull, bias = _pull(evidence)[:, 0], evidence.biases[:, 0]
    clusters = np.log(np.clip(evidence.clusters[:, 0], 1, _MANY_CLUSTERS))
    typical = evidence.typical[:, 0]
    usual_rise = np.maximum(evidence.member_score[:, 0] - bias, 0.3)
    return {
        "constant": np.ones(len(score)),
        "insignificant": np.clip(significance, -6, 0),
        "marginal": np.clip(significance, 0, 6),
        "significant": np.clip(significance - 6, 0, 14),
        "certain": np.log(np.maximum(significance / 20, 1)),
        "pull": np.log(np.maximum(pull, 1)),
        "score": np.clip(score, -1.5, 1),
        "low_score": np.clip(stretched, -1.5, -0.5) + 0.5,
        "middle_score": np.clip(stretched, -0.5, 0.3),
        "high_score": np.clip(stretched - 0.3, 0, 0.7),
        "similarity": similarity,
        "high_similarity": np.maximum(similarity - 0.5, 0),
        "near_identity": np.maximum(similarity - 0.75, 0),
        "as_close_as_members": np.clip(np.log(similarity / np.maximum(inside, 0.01)), -2, 0)
        * related,
        "closer_than_others": np.clip(np.log(similarity / np.maximum(outside, 0.01)), -1, 1)
        * related,
        "within_family": np.clip(np.log(similarity / np.maximum(typical, 0.02)), -1.5, 1) * related,
        "scores_as_members": np.log(np.maximum(stretched - bias, 0.02) / usual_rise).clip(-2, 0.3),
        "typical": typical * related,
        "score_lead": np.clip(score - np.where(rivals, evidence.scores, -1).max(axis=1), -0.3, 1),
        "outside": outside * related,
        "contested": contested,
        "lead": np.clip(lead, -0.3, 0.7) * contested,
        "vote": evidence.vote[:, 0],
        "shorter": np.clip(-ratio, 0, 1.2) * related,
        "longer": np.clip(ratio, 0, 1.2) * related,
        "clusters": clusters,
        "clusters_if_related": clusters * related,
        "lone_cluster": (evidence.clusters[:, 0] <= 1) * related,
        "plain_match": -np.log1p(np.maximum(evidence.chance[:, 0] - 10, 0) / 10),
        "plain_composition": -np.maximum(evidence.skew[:, 0] - 0.1, 0),
    }


def _language_ranker(evidence: Evidence, unit: float) -> Features:
    running, language = evidence.sizes > 0, evidence.language
    excess = np.log(np.maximum(language["excess"] * running, 0.5))
    behind = excess.max(axis=1, keepdims=True) - excess
    likeness = language["likeness"] * running
    top = np.where(running, evidence.significance, 0).max(axis=1, keepdims=True)
    related, share = np.clip(top / 30, 0, 1), np.log(language["share"] + 1e-3)
    scores, vote = np.clip(evidence.scores, -1.5, 1.5), evidence.vote * running
    return {
        "earlier": share,
        "earlier_if_related": share * related,
        "score": scores,
        "low_score": np.minimum(scores + 0.6, 0),
        "excess": excess,
        "lead": -behind * (1 - related),
        "narrow_lead": -np.minimum(behind, 0.15) * (1 - related),
        "residue_score": np.log(np.maximum(language["scores"], 4)),
        "likeness": likeness,
        "likeness_lead": -np.minimum(likeness.max(axis=1, keepdims=True) - likeness, 0.1),
        "vote": vote / np.maximum(vote.max(axis=1, keepdims=True), 1e-9),
        "clusters": np.log(np.maximum(evidence.clusters, 1)),
        "like_length": -np.minimum(np.abs(evidence.length_ratio), 1),
        "inside": evidence.inside,
        "outside": evidence.outside,
    }


def _language_gate(evidence: Evidence, unit: float) -> Features:
    language, rivals = evidence.language, _rivals(evidence)
    first, score, ratio = language[:, 0], evidence.scores[:, 0], evidence.length_ratio[:, 0]
    excesses = np.log(np.maximum(language["excess"], 0.5))
    excess, rival = excesses[:, 0], np.where(rivals, excesses, 0).max(axis=1)
    other = np.where(rivals, language["likeness"], 0.3).max(axis=1)
    related = np.clip(evidence.significance[:, 0] / 20, 0, 1)
    similarity = np.maximum(evidence.similarity[:, 0], 0.01)
    inside, outside = (np.maximum(each[:, 0], 0.01) for each in (evidence.inside, evidence.outside))
    return {
        "constant": np.ones(len(score)),
        "earlier_related": np.clip(-first["unrelated"], -4, 8),
        "earlier_member": np.clip(-first["novel"], -4, 4),
        "earlier_member_if_related": np.clip(-first["novel"], -4, 4) * related,
        "agreement": first["share"],
        "weak_excess": np.minimum(excess, 0.5),
        "excess": np.clip(excess - 0.5, 0, 0.5),
        "strong_excess": np.clip(excess - 1, 0, 1),
        "residue_score": np.log(np.clip(first["scores"], 4, 60) / 20),
        "lead": np.clip(excess - rival, -0.2, 0.7),
        "likeness": first["likeness"],
        "likeness_lead": np.clip(first["likeness"] - other, -0.2, 0.3),
        "low_score": np.clip(score, -1.5, -0.5) + 0.5,
        "middle_score": np.clip(score, -0.5, 0.3),
        "high_score": np.clip(score - 0.3, 0, 0.7),
        "as_close_as_members": np.clip(np.log(similarity / inside), -2, 0),
        "closer_than_others": np.clip(np.log(similarity / outside), -1, 1),
        "vote": evidence.vote[:, 0],
        "shorter": np.clip(-ratio, 0, 1.2),
        "longer": np.clip(ratio, 0, 1.2),
        "clusters": np.log(np.maximum(evidence.clusters[:, 0], 1)),
        "plain_composition": -np.maximum(evidence.skew[:, 0] - 0.1, 0),
    }


FEATURE_SETS = {
    "similarity": FeatureSet(_similarity_ranker, _similarity_gate),
    "alignment": FeatureSet(_alignment_ranker, _alignment_gate),
    "language": FeatureSet(_language_ranker, _language_gate),
}
