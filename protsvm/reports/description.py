"""Models and evaluations in a few lines of text."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from protsvm.kernels.embedding.inference import MODEL
from protsvm.model.trained import Model

_SHOWN = 5


def model_facts(model: Model) -> dict[str, Any]:
    """The content of ``info --json``."""
    data, record = model.data, asdict(model.training)
    checked, labels = record["cross_validation"], data.labels
    columns = labels.sizes.tolist(), checked["tested"], checked["right"]
    copied = ("C", "balanced", "method", "ridge", "background", "confidence_fitted", "trials")
    nodes, targets = model.tree.lineages.T, model.targets
    return {
        "format_version": model.format_version,
        "kernel": str(model.kernel),
        "sequences": len(data),
        "representatives": len(targets.clusters.representatives if targets else data),
        "support_vectors": len(np.unique(model.svms.support)),
        **{name: record[name] for name in copied},
        "sensitive": model.sensitive,
        "search": ("ungapped" if targets.library.screens_all else "seeded")
        if targets
        else "exhaustive",
        "profiles": len((targets and targets.profiles) or ()),
        "trimmed_cores": int(
            np.sum(targets.cores.lengths < data.sequences.lengths[targets.cores.members])
            if targets
            else 0
        ),
        "unknown_prior": round(model.prior.share, 4),
        "label_separator": labels.separator,
        "sequences_with_several_labels": int((np.diff(labels.starts) > 1).sum()),
        "hierarchy": labels.hierarchy,
        "nodes_by_level": [len(np.unique(level[level >= 0])) for level in nodes],
        "labels_that_stop_early": int((model.tree.open_depths == model.tree.depths).sum())
        * labels.has_tree,
        "provenance": model.provenance,
        **{name: checked[name] for name in ("recall", "suspects", "overlaps")},
        "families": [
            {
                "family": family,
                "name": data.descriptions.get(family, ""),
                "sequences": size,
                "recall": right / tested if tested else None,
                "tested": tested,
            }
            for family, size, tested, right in zip(data.families, *columns, strict=True)
        ],
    }


def training_summary(model: Model) -> str:
    """How the model was trained, how well it cross-validated, and what to look into."""
    facts = model_facts(model)
    lines = [f"Kernel: {facts['kernel']}, with C = {facts['C']:g}."]
    if len(facts["trials"]) > 1:
        lines.append("Chosen by cross-validated recall among:")
        lines += [
            f"  {_share(t['recall'])}  C = {t['C']:g}  {t['kernel']}" for t in facts["trials"]
        ]
    if facts["method"] == "local":
        lines.append(f"Local SVMs on {facts['representatives']:,} representatives.")
    if facts["profiles"]:
        lines.append(f"{facts['profiles']:,} profiles help to find the families.")
    if facts["sensitive"]:
        lines.append(f"Sensitive: queries that alignment leaves unsure go on to {MODEL}.")
    if facts["ridge"] and facts["method"] != "local":
        lines.append(
            f"The Gram matrix was indefinite, so {facts['ridge']:.3g} was added to its diagonal."
        )
    if facts["label_separator"]:
        lines.append(f"{facts['sequences_with_several_labels']:,} sequences have several labels.")
    if facts["nodes_by_level"]:
        levels = ", ".join(f"{count:,}" for count in facts["nodes_by_level"])
        early = facts["labels_that_stop_early"]
        lines.append(f"The tree's levels have {levels} nodes, and {early:,} labels stop early.")
    lines.append(
        f"By default, {facts['unknown_prior']:.1%} of the queries are taken to be in no family."
    )
    if not facts["confidence_fitted"]:
        lines.append("The confidence uses fixed, conservative weights: the data were too few.")
    lines.append(f"Cross-validated recall: {_share(facts['recall'])}.")
    if drift := model.training.drift:
        lines.append(f"Since then, updates have changed {drift:.2%} of the training set.")
    tested = [each for each in facts["families"] if each["recall"] is not None]
    weak = sorted(
        (f for f in tested if f["recall"] < 1),
        key=lambda f: (f["recall"] * f["tested"] + 2) / (f["tested"] + 2),
    )
    if weak:
        lines.append("Weakest families:")
        lines += [
            f"  {f['recall']:.2f}  {f['family']} "
            f"({f['tested']:,} of {f['sequences']:,} tested) {f['name']}"
            for f in weak[:_SHOWN]
        ]
    if untested := len(facts["families"]) - len(tested):
        lines.append(
            f"{untested:,} families have one distinct member, or were not among those tested."
        )
    if overlaps := facts["overlaps"]:
        lines.append(f"{len(overlaps):,} pairs of families overlap (info --json lists them):")
        lines += [
            f"  {o['share']:.0%} of {o['family']} match {o['other']} about as well"
            for o in overlaps[:_SHOWN]
        ]
    if suspects := facts["suspects"]:
        lines.append(f"{len(suspects):,} sequences look mislabelled (info --json lists them):")
        lines += [
            f"  {s['id']} is labelled {s['label']} but looks like {s['looks_like']}"
            for s in suspects[:_SHOWN]
        ]
    return "\n".join(lines)


def model_text(model: Model) -> str:
    """The output of ``info``."""
    facts = model_facts(model)
    return "\n".join(
        [
            f"A protsvm model, in format version {facts['format_version']}.",
            f"{len(facts['families']):,} families, {facts['sequences']:,} sequences, "
            f"{facts['support_vectors']:,} support vectors.",
            *_provenance(model.provenance),
            training_summary(model),
            "\nfamily\tsequences\trecall\tname",
            *(
                f"{each['family']}\t{each['sequences']}\t{_share(each['recall'])}\t{each['name']}"
                for each in facts["families"]
            ),
        ]
    )


def _provenance(entries: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in entries.items():
        nested = isinstance(value, Mapping)
        yield f"{indent}{name if indent else name.capitalize()}:" + ("" if nested else f" {value}")
        yield from _provenance(value, f"{indent}  ") if nested else ()


def evaluation_summary(summary: Mapping[str, Any]) -> str:
    """The headline figures of ``summary.json``."""
    lines = [
        f"Protocol: {summary['protocol']['name']}; {summary['families_evaluated']:,} families "
        f"evaluated, {len(summary['not_evaluated']):,} not.",
        "  ROC    ROC50  top-1  kernel",
    ]
    for name, figures in summary["kernels"].items():
        top = _share(figures["overall"] and figures["overall"]["top1"])
        lines.append(f"  {figures['mean_roc']:.3f}  {figures['mean_roc50']:.3f}  {top:5}  {name}")
    return "\n".join(lines)


def _share(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"
