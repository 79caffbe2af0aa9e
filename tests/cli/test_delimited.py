"""Delimited text as people save it: the right matrix, or a message that names the cause."""

import numpy as np
import pytest
from command import Verla, hermitian

REAL = np.array([[4.5, -2], [-2, 1234.5]])
REAL_FORMS = {
    "commas": "4.5,-2\n-2,1234.5\n",
    "aligned": "  4.5     -2\n   -2 \t1234.5",
    "tabs": "4.5\t-2\t\n-2\t1234.5\t\n",
    "comma and tab": "4.5,\t-2\n-2,\t1234.5\n",
    "bars": "4.5 | -2\n-2 | 1234.5\n",
    "Excel": '\ufeffsep=;\r\n"4.5";"-2";\r\n;;\r\n"-2";"1234.5";\r\n',
    "old Mac": "4.5, -2\r-2, 1234.5\r",
    "margin": ",,\n,4.5,-2\n,-2,1234.5\n",
    "comments": "# name: A\n% 2 by 2\n```\n4.5 -2 # first\n\n-2 1234.5\n```\n",
    "titles": "Stiffness, in kN\n\nx;y\n4.5;-2\n-2;1234.5\n",
    "decimal commas": "4,5;-2\n-2;1234,500\n",
    "quoted decimal commas": '"4,5",-2\n-2,"1234,5"\n',
    "Fortran": " 0.45D+01 -0.2d1\n -.2E+01 +12345D-1\n",
    "Julia Float32": "4.5f0\t-2.0f0\n-2.0f0\t1.2345f3\n",
    "typographic minus": "4.5,\u22122\n\u22122,1234.5\n",
    "pandas": ",0,1\n0,4.5,-2\n1,-2,1234.5\n",
    "pandas without index": "0,1\n4.5,-2\n-2,1234.5\n",
    "pandas without header": "0,4.5,-2\n1,-2,1234.5\n",
    "pandas with named index": "id,0,1\n0,4.5,-2\n1,-2,1234.5\n",
    "pandas with names": ',a,"b, c"\na,4.5,-2\n"b, c",-2,1234.5\n',
    "pandas with named rows": ",0,1\na,4.5,-2\nb,-2,1234.5\n",
    "pandas with any index": ",a,b\n17,4.5,-2\n3,-2,1234.5\n",
    "R write.csv": '"","V1","V2"\n"1",4.5,-2\n"2",-2,1234.5\n',
    "R write.csv2": '"";"1";"2"\n"1";4,5;-2\n"2";-2;1234,5\n',
    "R write.table": '"V1" "V2"\n"1" 4.5 -2\n"2" -2 1234.5\n',
    "R print": "     [,1]   [,2]\n[1,]  4.5   -2.0\n[2,] -2.0 1234.5\n",
}

COMPLEX = np.array([[1, 2 - 0.5j], [2 + 0.5j, -3]])
COMPLEX_FORMS = {
    "NumPy": " (1+0j)  (2-5e-01j)\n (2+5e-01j)  (-3+0j)\n",
    "old NumPy": "(1+0j),(2+-0.5j)\n(2+0.5j),(-3+0j)\n",
    "MATLAB": "1,2-0.5i\n2+0.5i,-3\n",
    "Julia": "1.0 + 0.0im\t2.0 - 0.5im\n2.0 + 0.5im\t-3.0 + 0.0im\n",
    "Julia with spaces": "1 + 0im 2 - 0.5im\n2 + 0.5im -3 + 0im\n",
    "Fortran": " ( 1.0, 0.0) ( 2.0,-5D-1)\n ( 2.0, 0.5) (-3.0, 0.0)\n",
    "R write.csv2": "1+0i;2-0,5i\n2+0,5i;-3+0i\n",
}


@pytest.mark.parametrize("form", REAL_FORMS)
def test_real_forms_give_the_same_matrix(verla: Verla, form: str) -> None:
    assert verla.solves(verla.file(REAL_FORMS[form]), REAL)["dtype"] == "float64"


@pytest.mark.parametrize("form", COMPLEX_FORMS)
def test_complex_forms_give_the_same_matrix(verla: Verla, form: str) -> None:
    verla.solves(verla.file(COMPLEX_FORMS[form]), COMPLEX)


@pytest.mark.parametrize("delimiter", [",", " ", "\t", ";"])
def test_reads_savetxt_across_buffer_boundaries(verla: Verla, delimiter: str) -> None:
    a = hermitian(80, "complex128")
    np.savetxt(verla.folder / "a.gz", a, delimiter=delimiter, header="80 80")
    verla.solves(verla.folder / "a.gz", a)


def test_numbers_that_only_look_like_labels_are_kept(verla: Verla) -> None:
    assert verla.solves(verla.file("0,1,2\n1,0,1\n2,1,0\n"), np.array([[0, 1, 2], [1, 0, 1], [2, 1, 0]]))["notes"] == []
    assert verla.eigh(verla.file("7"))["eigenvalues"] == [7]


def test_skipped_labels_are_reported(verla: Verla) -> None:
    notes = verla.eigh(verla.file(REAL_FORMS["pandas"]))["notes"]
    assert notes == ["the matrix starts on line 2, below titles or labels", "the first column is taken as labels"]


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        ("both", ",2001,2005\n2001,4.5,-2\n2005,-2,1234.5\n"),
        ("top", "10,20\n4.5,-2\n-2,1234.5\n"),
        ("left", "10,4.5,-2\n20,-2,1234.5\n"),
    ],
)
def test_other_numeric_labels_must_be_named(verla: Verla, labels: str, text: str) -> None:
    verla.refuses(verla.file(text), saying=["--labels"])
    verla.solves(verla.file(text), REAL, "--labels", labels)


@pytest.mark.parametrize(("uplo", "text"), [("lower", "4.5,\n-2,1234.5\n"), ("upper", "4.5,-2\nNA,1234.5\n")])
def test_the_other_triangle_may_be_empty(verla: Verla, uplo: str, text: str) -> None:
    verla.solves(verla.file(text), REAL, "--uplo", uplo)
    verla.refuses(verla.file(text), saying=["is missing"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("a,b\nc,d\n", "line 1: no row of numbers"),
        ("1,2,3\n2,1,3\n", "not square: the matrix is 2 x 3"),
        ("1,2,3\n2,1\n3,4,5\n", "line 2: this row has 2 of the 3 fields that line 1 has"),
        ("1,2,3\n2,1,4\n3,4", "line 3: truncated"),
        ("1,2\r\n\r\n2,1x\r\n", "line 3: '1x' in field 2 is not a number"),
        ("#DIV/0!,2\n2,1\n", "line 1: '#DIV/0!' in field 1 is not a number"),
        ("1,(2)\n(2),1\n", "line 1: '(2)' in field 2 is not a number"),
        ("1;(2,5)\n(2,5);1\n", "line 1: '(2,5)' in field 2 is not a number"),
        ("1,2-\n2-,1\n", "line 1: '2-' in field 2 is not a number"),
        ("1,--2\n--2,1\n", "line 1: '--2' in field 2 is not a number"),
        ('1,0\n0,"1,234.5"\n', "line 2: '1,234.5' in field 2 is not a number"),
        ("1;0\n0;1\u00a0234\n", "line 2: '1\\xc2\\xa0234' in field 2 is not a number"),
        ("1;0\n0;1,234\n", "line 2: the comma in '1,234' could mark decimals or thousands"),
        ("1;0\n0;1.234\n", "line 2: the point in '1.234' could mark decimals or thousands"),
        ("1,5;0\n0;1.234\n", "line 1: '1,5' has a comma but '1.234' on line 2 has a point"),
        ("1,0\n0,1e999\n", "line 2: the entry in row 2, column 2 is inf"),
        ("nan,1\n1,0\n", "line 1: the entry in row 1, column 1 is nan"),
    ],
)
def test_faults_and_ambiguities_are_named(verla: Verla, text: str, cause: str) -> None:
    verla.refuses(verla.file(text, "bad.csv"), saying=["bad.csv: " + cause])
