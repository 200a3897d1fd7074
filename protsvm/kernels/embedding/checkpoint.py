"""The files of an ESM-2 model, by its name at Hugging Face or its folder."""

import hashlib
import importlib.util
import json
import re
from functools import cached_property
from pathlib import Path

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import checksum

_SETTINGS = ("config.json", "vocab.txt")


class Checkpoint:
    """Nothing is read or fetched until it is needed. ``advice`` is for when that fails."""

    def __init__(self, name: str, revision: str | None, advice: str) -> None:
        self._name, self._wanted, self._advice = name, revision, advice

    @cached_property
    def revision(self) -> str:
        """The one asked for; else the hub's commit, or for a folder the SHA-256 of its weights."""
        return self._wanted or (self._digest if Path(self._name).is_dir() else self._commit)

    @cached_property
    def identity(self) -> str:
        """Text that only models with the same vectors share."""
        if not Path(self._name).is_dir():
            return f"{self._name} {self._commit}"
        settings = (Path(self._name, name) for name in _SETTINGS)
        return " ".join([self.revision, *(checksum(path) for path in settings if path.exists())])

    @cached_property
    def folder(self) -> Path:
        """Where the files are, after a download that is made once."""
        require_extra()
        if (folder := Path(self._name)).is_dir():
            if self.revision != self._digest:
                raise ProtsvmError(
                    f'the weights in "{folder}" are not revision {self.revision}. {self._advice}'
                )
            return folder
        try:
            self._fetch("model.safetensors", self._commit)
        except ProtsvmError:  # a large model comes in several files
            index = json.loads(
                self._fetch("model.safetensors.index.json", self._commit).read_bytes()
            )
            for name in set(index["weight_map"].values()):
                self._fetch(name, self._commit)
        self._fetch("vocab.txt", self._commit)
        return self._fetch("config.json", self._commit).parent

    @cached_property
    def _commit(self) -> str:
        """The hub's commit. A revision such as "main" names different ones over time."""
        if self._wanted and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", self._wanted):
            return self._wanted
        return self._fetch("config.json", self._wanted).parent.name

    @cached_property
    def _digest(self) -> str:
        sums = [checksum(path) for path in sorted(Path(self._name).glob("*.safetensors"))]
        return hashlib.sha256("".join(sums).encode()).hexdigest()

    def _fetch(self, file: str, revision: str | None) -> Path:
        require_extra()
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self._name, file, revision=revision))
        except Exception as error:  # the client has many classes, whose text may quote a password
            raise ProtsvmError(
                f'cannot fetch the language model "{self._name}", in safetensors format '
                f"({type(error).__name__}). {self._advice}"
            ) from None


def require_extra() -> None:
    """Say what to install, if it is missing."""
    if not all(map(importlib.util.find_spec, ("safetensors", "huggingface_hub"))):
        raise ProtsvmError(
            "the language model needs safetensors and huggingface_hub. In a clone of protsvm, "
            'run: pip install ".[sensitive]"'
        )
