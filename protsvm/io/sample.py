"""The sample that is installed with the package."""

from importlib.resources import files
from pathlib import Path

from protsvm.base.errors import UsageError
from protsvm.io.fasta import Record, read_fasta
from protsvm.io.scop import scop_codes


def sample_path(part: str) -> Path:
    """The FASTA file of ``"train"`` or ``"queries"``."""
    if part not in ("train", "queries"):
        raise UsageError(f'the sample has the parts "train" and "queries", not {part!r}')
    return Path(str(files("protsvm.scop_sample") / f"{part}.fa"))


def load_sample(part: str = "train") -> tuple[list[Record], list[str]]:
    """Real domains in seven SCOP families: the records, and their labels.

    ``part`` is ``"train"`` or ``"queries"``. A query from none of the seven is labelled ``""``.
    """
    records = read_fasta(sample_path(part))
    return records, [code or "" for code in scop_codes(records)]
