"""The choices of training."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from protsvm.base.archive import prefixed, section, stored
from protsvm.base.arrays import Array, Ints
from protsvm.base.errors import ProtsvmError
from protsvm.base.runtime import warn
from protsvm.io.encoded import Sequences
from protsvm.model.record import TrainingRecord
from protsvm.model.trained import Model


@dataclass(frozen=True)
class Settings:
    """All but the kernel and C."""

    balanced: bool = False
    background: Sequences | None = None
    """Known non-members."""
    method: str = "auto"
    max_memory: float | None = None
    groups: Ints | None = None
    """A number for each sequence, which related ones share."""
    proteins: Sequences | None = None
    """Stands in for the bundled proteins, where an evaluation keeps some of them back."""
    sensitive: bool = False
    """Whether a language model has a second look at the regions that alignment leaves unsure."""

    @classmethod
    def of(cls, model: Model) -> "Settings":
        """Those that made a model."""
        return cls.stored(model.training, model.extras, len(model.data), model.sensitive)

    @classmethod
    def stored(
        cls, record: TrainingRecord, extras: Mapping[str, Array], size: int, sensitive: bool
    ) -> "Settings":
        """From what a file holds of a model with ``size`` sequences."""
        outsiders = section(extras, "background")
        try:
            background = Sequences.from_arrays(outsiders) if outsiders else None
            related = "groups" in extras
            groups = stored(extras, "groups", np.int64, size) if related else None
        except (KeyError, ValueError) as error:
            raise ProtsvmError(f"the model is damaged ({error}). Copy or make it again.") from error
        if record.background and not background:
            warn("the model is of format 1, which does not hold its background proteins")
        return cls(record.balanced, background, record.method, None, groups, None, sensitive)

    def extras(self, groups: Ints | None) -> dict[str, Array]:
        """What a model keeps for :meth:`of`, given the groups in its own order."""
        extras = prefixed(self.background.arrays(), "background") if self.background else {}
        return extras | ({} if groups is None else {"groups": groups.astype(np.int64)})
