"""What the ending of a file's name says about its content."""

from collections.abc import Sequence
from pathlib import PurePath

from protsvm.base.errors import UsageError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
FASTA = (".fa", ".fasta", ".faa", ".fas", ".fsa", ".fst", ".pep", ".aa", ".prot")
ALIGNMENT = (
    *(".afa", ".mfa", ".aln", ".a2m", ".a3m", ".pir", ".clw", ".clustal"),
    *(".sto", ".stk", ".sth", ".stockholm"),
)
DNA = (".fna", ".ffn")
ANNOTATION = (".gb", ".gbk", ".gbf", ".gbff", ".genbank", ".embl", ".gff", ".gff3")
SEQUENCES = (*FASTA, *ALIGNMENT, *DNA, *ANNOTATION)
"""The files that a folder stands for."""

TABLE = ("tsv", "csv", "xlsx")
"""The formats of a table of results."""
OWN = ("protsvm",)
"""The format of a model, a tile or a solution."""

_ENDINGS = {
    "tsv": (".tsv", ".tab"),
    "csv": (".csv",),
    "xlsx": (".xlsx",),
    "gff3": (".gff3", ".gff"),
    "fasta": (".faa", *FASTA),
    "libsvm": (".libsvm", ".svm"),
    "npy": (".npy",),
    "html": (".html", ".htm"),
    "json": (".json",),
    "text": (".txt", ".aln"),
    "protsvm": (".protsvm", ".svm", ".zip"),
}
_BINARY = ("xlsx", "npy", "protsvm")
_TAKEN = {
    *(ending for endings in _ENDINGS.values() for ending in endings if ending != ".txt"),
    *(*COMPRESSED, *SEQUENCES),
    *(".7z", ".bgz", ".br", ".gzip", ".lz4", ".lzma", ".rar", ".tar", ".tgz", ".z", ".zstd"),
    *(".arrow", ".db", ".feather", ".h5", ".hdf5", ".mat", ".mtx", ".npz", ".parquet", ".sqlite"),
    *(".joblib", ".onnx", ".pickle", ".pkl", ".pt", ".rdata", ".rds", ".safetensors"),
    *(".docx", ".ods", ".xls", ".xlsb", ".xlsm", ".jpg", ".pdf", ".png", ".svg"),
    *(".jsonl", ".ndjson", ".toml", ".xml", ".yaml", ".yml"),
    *(".bam", ".bed", ".fastq", ".fq", ".gtf", ".hmm", ".sam", ".vcf"),
}
"""Endings that promise some format. Any other says nothing."""


def split_name(path: PurePath | str) -> tuple[str, str, str]:
    """A file's name without its endings, and those of its format and its compression.

    >>> split_name("x/PF1.2.FA.gz"), split_name("model")
    (('PF1.2', '.fa', '.gz'), ('model', '', ''))
    """
    name, compression = PurePath(path), ""
    if name.suffix.lower() in COMPRESSED:
        name, compression = PurePath(name.stem), name.suffix.lower()
    return name.stem, name.suffix.lower(), compression


def format_of(path: PurePath | str | None, formats: Sequence[str]) -> str:
    """The one of ``formats`` that an output's name asks for, or the first if it says nothing.

    A name that promises anything else is refused. Only text is compressed.

    >>> [format_of(name, ("npy", "tsv")) for name in ("k", "k.txt", "k.gz", "k.tsv.part1")]
    ['npy', 'tsv', 'tsv', 'tsv']
    """
    stem, ending, compression = split_name(path or "")
    texts = [each for each in formats if each not in _BINARY]
    fitting = texts if compression or ending == ".txt" else formats
    if ending in _TAKEN:
        fitting = [each for each in fitting if ending in _ENDINGS[each]]
    elif inner := [each for each in texts if stem.lower().endswith(_ENDINGS[each])]:
        fitting = inner
    if not fitting:
        names = " or ".join(_ENDINGS[each][0] for each in formats)
        squeezed = f" Text may be compressed, by {', '.join(COMPRESSED)}." if texts else ""
        raise UsageError(
            f"cannot write {path}: this output would not be a {ending}{compression} file. "
            f"End its name in {names}.{squeezed}"
        )
    return fitting[0]
