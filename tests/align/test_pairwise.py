from protsvm.align.matrices import blosum62
from protsvm.align.statistics import standard_aligner
from protsvm.io.encoded import encode


def test_an_alignment_as_people_read_it():
    left, right = "WCHMFYWCHXMFYWCHMFYWCHMFYWCHMF", "YWCHKMFYWCHMFYWCHMFYWCHMFYWDWCHW"
    pair = encode(["GG" + left + right, "PPPP" + left + "GPG" + right.replace("K", "R") + "P"])
    found = standard_aligner().trace(pair[0], pair[1])
    assert list(found.lines(blosum62(), query_offset=100)) == [
        "query      103 WCHMFYWCHXMFYWCHMFYWCHMFYWCHMF---YWCHKMFYWCHMFYWCHMFYWCHMFYW 159",
        "               WCHMFYWCH MFYWCHMFYWCHMFYWCHMF   YWCH+MFYWCHMFYWCHMFYWCHMFYW",
        "nearest      5 WCHMFYWCHXMFYWCHMFYWCHMFYWCHMFGPGYWCHRMFYWCHMFYWCHMFYWCHMFYW 64",
        "",
        "query      160 DWCHW 164",
        "               DWCHW",
        "nearest     65 DWCHW 69",
        "",
    ]
    assert found.identity == 60 / 65  # neither the gap, nor K with R, nor X with X
