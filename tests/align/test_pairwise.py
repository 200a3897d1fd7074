import numpy as np

from protsvm.align.aligner import standard_aligner
from protsvm.align.matrices import blosum62
from protsvm.align.pairwise import Alignment
from protsvm.io.encoded import encode


def test_an_alignment_as_people_read_it():
    left, right = "WCHMFYWCHXMFYWCHMFYWCHMFYWCHMF", "YWCHKMFYWCHMFYWCHMFYWCHMFYWDWCHW"
    pair = encode(["GG" + left + right, "PPPP" + left + "GPG" + right.replace("K", "R") + "P"])
    places = standard_aligner().project(pair, pair, np.array([0]), np.array([1]))[1]
    assert list(Alignment(pair[0], pair[1], places).lines(blosum62())) == [
        "query        3 WCHMFYWCHXMFYWCHMFYWCHMFYWCHMF---YWCHKMFYWCHMFYWCHMFYWCHMFYW 59",
        "               WCHMFYWCH MFYWCHMFYWCHMFYWCHMF   YWCH+MFYWCHMFYWCHMFYWCHMFYW",
        "nearest      5 WCHMFYWCHXMFYWCHMFYWCHMFYWCHMFGPGYWCHRMFYWCHMFYWCHMFYWCHMFYW 64",
        "",
        "query       60 DWCHW 64",
        "               DWCHW",
        "nearest     65 DWCHW 69",
        "",
    ]
