"""A training as a folder of plain files: what ``export`` writes, and ``train`` takes back.

``settings.json`` holds options of ``train`` by name. Those that are files lie beside it.
"""

import csv
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from protsvm.base import defaults
from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import PathLike, atomic, output_folder, read_lines
from protsvm.base.runtime import warn
from protsvm.io.groups import read_groups
from protsvm.io.labelled import Labelled, LabelSource, read_sequences
from protsvm.io.names import nameable
from protsvm.kernels.spec import parse_kernel
from protsvm.model.trained import Model
from protsvm.train.hmm_file import write_hmms
from protsvm.train.settings import Settings
from protsvm.train.training import train

SEQUENCES, PROFILES, SETTINGS = "sequences.fa", "profiles.hmm", defaults.EXPORT_SETTINGS

_FILES = {
    "labels": "labels.tsv",
    "label-names": "names.tsv",
    "label-parents": "parents.tsv",
    "groups": "groups.tsv",
    "background": "background.fa",
    "provenance": "provenance.json",
}
_VALUES: dict[str, Any] = {
    "label-separator": str,
    "hierarchy": str,
    "kernel": str,
    "C": int | float,
    "balanced": bool,
    "method": str,
    "sensitive": bool,
}


def export(model: Model, folder: Path, inputs: Iterable[PathLike] = (), hmm: bool = False) -> None:
    """Write what a model was trained on, and how. ``hmm`` adds its families' profiles."""
    if not all(base.storable for base in model.kernel.bases()):
        raise ProtsvmError("settings hold no code, so custom() and weighted() cannot be exported")
    settings = Settings.of(model)
    options = {
        "kernel": str(model.kernel),
        "C": model.training.C,
        "balanced": settings.balanced,
        "method": settings.method,
        "sensitive": settings.sensitive or None,
    }
    write_folder(
        folder, model.data, model.provenance, options, settings, inputs, model if hmm else None
    )


def write_folder(
    folder: Path,
    data: Labelled,
    provenance: Mapping[str, Any],
    options: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    inputs: Iterable[PathLike] = (),
    profiled: Model | None = None,
) -> None:
    """Write a training set. The options come last, so a folder that has them is whole."""
    ids, labels, settings = _distinct(data.ids), data.labels, settings or Settings()
    written = {
        "label-separator": labels.separator,
        "hierarchy": labels.hierarchy,
        **(options or {}),
    }
    tables = {"labels": [("id", "label"), *((name, labels.text(i)) for i, name in enumerate(ids))]}
    if names := [(n, data.descriptions[n]) for n in nameable(labels) if n in data.descriptions]:
        tables["label-names"] = [("label", "name"), *names]
    if labels.parents:
        tables["label-parents"] = [("label", "parent"), *labels.parents.items()]
    if settings.groups is not None:
        groups = (f"group{number}" for number in settings.groups.tolist())
        tables["groups"] = [("id", "group"), *zip(ids, groups, strict=True)]

    def path_for(option: str) -> Path:
        written[option] = _FILES[option]
        return folder / _FILES[option]

    with output_folder(folder, "export", [SEQUENCES, SETTINGS, PROFILES, *_FILES.values()], inputs):
        (folder / SETTINGS).unlink(missing_ok=True)
        texts, marks = data.sequences.strings(), set(data.marked_fragments.tolist())
        headers = (name + " (Fragment)" * (i in marks) for i, name in enumerate(ids))
        _write_fasta(folder / SEQUENCES, headers, data.gaps.rows(texts) if data.gaps else texts)
        for option, rows in tables.items():
            with atomic(path_for(option)) as file:
                csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
        if outsiders := settings.background:
            _write_fasta(path_for("background"), range(1, len(outsiders) + 1), outsiders.strings())
        if profiled:
            write_hmms(profiled, folder / PROFILES)
        if provenance:
            _write_json(path_for("provenance"), provenance)
        _write_json(folder / SETTINGS, {k: v for k, v in written.items() if v is not None})


def read_settings(folder: Path) -> dict[str, Any]:
    """A folder's options of ``train``, with the paths of its files."""
    path = folder / SETTINGS
    settings = read_json(path)
    for key, value in settings.items():
        if key not in _VALUES | _FILES:
            raise ProtsvmError(f'{path}: "{key}" is none of {", ".join(_VALUES | _FILES)}')
        if not isinstance(value, _VALUES.get(key, str)):
            raise ProtsvmError(f'{path}: {json.dumps(value)} cannot be the value of "{key}"')
    return {key: folder / value if key in _FILES else value for key, value in settings.items()}


def train_on(folder: Path, method: str | None, max_memory: float | None) -> Model:
    """What ``protsvm train`` makes of a folder."""
    option = read_settings(folder).get
    source = LabelSource(
        option("labels"),
        separator=option("label-separator"),
        hierarchy=option("hierarchy"),
        names=option("label-names"),
        parents=option("label-parents"),
    )
    kernel = parse_kernel(option("kernel", defaults.KERNEL))
    data = source.read([folder / SEQUENCES], kernel.min_length, allow_nucleotides=False)
    settings = Settings(
        balanced=option("balanced", False),
        background=(path := option("background")) and read_sequences([path], False),
        method=method or option("method", "auto"),
        max_memory=max_memory,
        sensitive=option("sensitive", False),
        groups=read_groups(option("groups"), data.ids),
    )
    provenance = read_json(path) if (path := option("provenance")) else {}
    model = train(data, [kernel], [option("C", defaults.C)], settings)
    return replace(model, provenance=provenance)


def read_json(path: Path) -> dict[str, Any]:
    """The object in a JSON file."""
    text = "".join(read_lines(path))
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ProtsvmError(f"{path} is not JSON: {error}") from error
    if not isinstance(found, dict):
        raise ProtsvmError(f'{path} must hold an object, as in {{"name": "value"}}')
    return found


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    with atomic(path) as file:
        print(json.dumps(content, indent=1), file=file)


def _write_fasta(path: Path, ids: Iterable[object], sequences: Iterable[str]) -> None:
    with atomic(path) as file:
        file.writelines(f">{name}\n{text}\n" for name, text in zip(ids, sequences, strict=True))


def _distinct(ids: Iterable[str]) -> list[str]:
    """Ids that a FASTA file and a table can share: each is one word, and stands once."""
    given = list(ids)
    reserved, counts, found = set(given), dict[str, int](), list[str]()
    for name in given:
        word = new = "_".join(name.split()).lstrip(">") or "unnamed"
        while new in counts or (new != name and new in reserved):
            counts[word] = counts.get(word, 1) + 1
            new = f"{word}_{counts[word]}"
        counts.setdefault(new, 1)
        found.append(new)
    if changed := [new for old, new in zip(given, found, strict=True) if old != new]:
        warn(
            f"{len(changed):,} ids were repeated or not one word, and are now {name_some(changed)}"
        )
    return found
