"""The databases that ``protsvm build`` knows, and where they are published."""

from typing import NamedTuple

from protsvm.base.errors import UsageError


class Published(NamedTuple):
    """One of a database's files."""

    site: str
    name: str
    pattern: str = ""
    """What the names of the files that can stand in for it have in common."""
    optional: bool = False


class Database(NamedTuple):
    """What there is to know before fetching one. The module of the same name reads it."""

    title: str
    megabytes: int
    """Of the download, roughly."""
    licence: str
    credit: str
    files: tuple[Published, ...]
    """Optional ones first, and then the small, so that a fault shows early."""


_UNIPROT = "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete/"
_ENZYME = "https://ftp.expasy.org/databases/enzyme/"
_SCOPE = "https://scop.berkeley.edu/downloads/"
_PFAM = "https://ftp.ebi.ac.uk/pub/databases/Pfam/current_release/"
_AMR = (
    "https://ftp.ncbi.nlm.nih.gov/pathogen/Antimicrobial_resistance/AMRFinderPlus/database/latest/"
)

DATABASES = {
    "enzymes": Database(
        "Swiss-Prot's enzymes, by EC number",
        100,
        "CC BY 4.0",
        "The UniProt Consortium; ENZYME by the SIB Swiss Institute of Bioinformatics",
        (
            Published(_UNIPROT, "reldate.txt"),
            Published(_ENZYME, "enzclass.txt"),
            Published(_ENZYME, "enzyme.dat"),
            Published(_UNIPROT, "uniprot_sprot.fasta.gz"),
        ),
    ),
    "scope": Database(
        "SCOPe's structural domains, by family",
        26,
        "Copyright the SCOP and SCOPe authors; terms at https://scop.berkeley.edu/about",
        "SCOPe and ASTRAL (Fox, Brenner and Chandonia 2014), on SCOP (Murzin et al. 1995)",
        (
            Published(_SCOPE + "parse/", "dir.des.scope.2.08-stable.txt", "dir.des.scope.*"),
            Published(
                _SCOPE + "scopeseq-2.08/",
                "astral-scopedom-seqres-gd-sel-gs-bib-95-2.08.fa",
                "astral-scopedom-seqres-*.fa*",
            ),
        ),
    ),
    "pfam": Database(
        "The domains of Pfam's seed alignments, by family",
        200,
        "CC0",
        "Pfam, by EMBL-EBI and its contributors",
        (
            Published(_PFAM, "Pfam-A.clans.tsv.gz", optional=True),
            Published(_PFAM, "Pfam.version.gz"),
            Published(_PFAM, "Pfam-A.seed.gz"),
        ),
    ),
    "amr": Database(
        "NCBI's genes for resistance, stress and virulence, by allele",
        5,
        "Public domain",
        "NCBI's Reference Gene Catalog, of AMRFinderPlus (Feldgarden et al. 2021)",
        (
            Published(_AMR, "version.txt", optional=True),
            Published(_AMR, "fam.tsv"),
            Published(_AMR, "AMRProt.fa"),
        ),
    ),
}


def find(name: str) -> Database:
    """The database of a name."""
    if name not in DATABASES:
        raise UsageError(f'no database is called "{name}". There are {", ".join(DATABASES)}.')
    return DATABASES[name]
