"""The tags, leaders and linkers that expression vectors add to a protein."""

import re

import numpy as np

from protsvm.base.arrays import Bools
from protsvm.io.alphabet import DECODE
from protsvm.io.encoded import Sequences

_TAGS = re.compile(
    "|".join(
        (
            "MGSSHHHHHHSSG(?:LVPRGSH?)?",  # pET-28 and pET-15
            "HHHHHH+",
            "MASMTGGQQMG(?:RGS)?",  # T7
            "LVPRGS",  # thrombin's site
            "ENLYFQ[GS]",  # TEV's
            "LEVLFQGP",  # 3C's
            "DYKDDDDK",  # FLAG
            "EQKLISEEDL",  # myc
            "YPYDVPDYA",  # HA
            "WSHPQFEK",  # Strep II
            "GKPIPNPLLGLDST",  # V5
            "GLNDIFEAQKIEWHE",  # Avi
            "MKYLLPTAAAGLLLLAAQPAMA",  # the pelB leader
            "MKKTAIAIAVALAGFATVAQA",  # the OmpA leader
            "GGGGSGGGGS(?:GGGGS)*",
            "EAAAKEAAAK(?:EAAAK)*",
        )
    ).encode()
)


def tagged(sequences: Sequences) -> Bools:
    """Whether each residue is part of one."""
    found = np.zeros(len(sequences.codes), bool)
    for first, part in zip(sequences.offsets.tolist(), sequences.parts, strict=False):
        for match in _TAGS.finditer(part.translate(DECODE)):
            found[first + match.start() : first + match.end()] = True
    return found
