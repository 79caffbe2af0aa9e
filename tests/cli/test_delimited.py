"""Delimited text as people save it: the right matrix, or a message that names the cause."""

import numpy as np
import pytest
from command import Array, Verla, hermitian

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
    "R write.table without quotes": "V1 V2\n1 4.5 -2\n4 -2 1234.5\n",
    "R write.table with numbered columns": '"1" "2"\n"1" 4.5 -2\n"2" -2 1234.5\n',
    "pandas with tabs": "\t% fat\tsalt\nWeek 1\t4.5\t-2\nWeek 2\t-2\t1234.5\n",
    "Octave": "# Created by Octave\n# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 4.5 -2\n -2 1234.5\n\n\n",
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
        ("2e-400,0\n0,1e-400\n", "line 1: the entry in row 1, column 1 is 0 in float64, whose range is too narrow"),
        ("1,2D-400j\n0,1\n", "line 1: the entry in row 1, column 2 is 0 in float64"),
        ("1,2,\n2,1,\n,,\n", "line 3: this row is empty"),
        ("nan,1\n1,0\n", "line 1: the entry in row 1, column 1 is nan"),
    ],
)
def test_faults_and_ambiguities_are_named(verla: Verla, text: str, cause: str) -> None:
    verla.refuses(verla.file(text, "bad.csv"), saying=["bad.csv: " + cause])


# No square shape helps with these, so they are read by qr.
TALL = [[4.5, -2], [0.25, 7], [3, 1]]
ROWS = "4.5,-2\n0.25,7\n3,1\n"


def read(verla: Verla, text: str, *arguments: str) -> tuple[Array, list[str]]:
    notes = verla.succeeds("qr", verla.file(text), "-o", "out", *arguments)["notes"]
    return verla.written("q") @ verla.written("r"), notes


def labelled(*labels: str) -> str:
    return "".join(f"{label},{row}\n" for label, row in zip(labels, ROWS.split(), strict=True))


TALL_FORMS = {
    "R with rows left out": '"x" "y"\n"1" 4.5 -2\n"2" 0.25 7\n"4" 3 1\n',
    "R without quotes": "x y\n1 4.5 -2\n2 0.25 7\n3 3 1\n",
    "R sorted, with tabs": "x\ty\n4\t4.5\t-2\n1\t0.25\t7\n2\t3\t1\n",
    "R with mixed names": "x,y\n" + labelled("1", "b", "4"),
    "R without a header": labelled('"1"', '"2"', '"4"'),
    "R with years": '"2020","2021"\n' + ROWS,
    "R with years and names": '"","2020","2021"\n' + labelled('"7"', '"8"', '"5"'),
    "quoted # and %": labelled('"#1"', '"% fat"', '"#3"'),
    "# inside a label": labelled("Lot # 1", "Lot # 2", "Lot # 3"),
    "numbers inside labels": labelled("Week 1", "Week 2", "Week 3").replace(",", "\t"),
    "dates": labelled("01.02.2020", "2020-03-01", "1/4/2020"),
    "title": "Stiffness\n" + ROWS,
    "title above a spacer": "Stiffness,,\n,,\n" + labelled("a", "b", "c").replace("a,", "n,x,y\na,"),
    "units": "x,y\n,kg\n" + ROWS,
    "empty rows among labelled ones": labelled("a", ",,\nb", "c") + ",,\n",
    "separator after named columns": "x,y,\n" + ROWS.replace("\n", ",\n"),
    "margin above and to the left": ",,\n" + labelled("", "", ""),
    "Markdown": "| x | y |\n|---|---|\n| 4.5 | -2 |\n| 0.25 | 7 |\n| 3 | 1 |\n",
    "rows commented out": "# 9,9\n#9,9\n%9,9\n#####\n" + ROWS.replace("7", "7 # or 8, 9"),
    "NumPy's header": "# 2020,2021\n" + ROWS,
}


@pytest.mark.parametrize("form", TALL_FORMS)
def test_what_is_left_out_is_no_data_and_has_a_note(verla: Verla, form: str) -> None:
    a, notes = read(verla, TALL_FORMS[form])
    np.testing.assert_allclose(a, TALL, strict=True)
    assert notes


@pytest.mark.parametrize(
    ("text", "cause", "option"),
    [
        (labelled("#1", "#2", "#3"), "only comments", "--comments no"),
        (",x,y\n" + labelled("#1", "#2", "#3"), "no row of numbers", "--comments no"),
        (",x,y\n" + labelled("salt", "% fat", "sugar"), "line 3: '% fat'", "--comments no"),
        (labelled("#1", "b", "c"), "line 1: '#1'", "--comments no"),
        (labelled("a", "b", "c") + "#d,1,2\n", "line 4: '#d'", "--comments yes"),
        (ROWS + "#OLD,2\n", "line 4: '#OLD'", "--comments yes"),
        (",\n" + ROWS, "line 1: this row is empty", "--skip-empty"),
        ("x,y\n,\n" + ROWS, "line 2: this row is empty", "--skip-empty"),
        (ROWS.replace("7\n", '7\n"",""\n'), "line 3: this row is empty", "--skip-empty"),
        ((ROWS + ",\n").replace(",", "\t"), "line 4: this row is empty", "--skip-empty"),
        (ROWS.replace("\n", ",\n"), "the last column is empty", "--skip-empty"),
        ('"a" "b" "c"\n4.5 -2 \n0.25 7 \n3 1 \n', "the last column is empty", "--skip-empty"),
        ('"a" "b" "c"\n"1" 4.5 -2 \n"2" 0.25 7 \n"3" 3 1 \n', "the last column is empty", "--skip-empty"),
        ("a b c d\n4.5 -2  \n0.25 7  \n3 1  \n", "the last column is empty", "--skip-empty"),
        (labelled("", "", ""), "the first column is empty", "--skip-empty"),
        ("2020,2021\n" + labelled("1", "2", "4"), "line 1: this row has 2 of the 3", "--labels both"),
        (labelled("a", "b", "Total"), "line 3: this looks like a row of totals", "--labels left"),
        ("25%,75%\n" + ROWS, "line 1: '25%'", "--labels top"),
        (labelled("5%", "10%", "15%"), "line 1: '5%'", "--labels left"),
        (labelled("TRUE", "FALSE", "TRUE"), "line 1: 'TRUE'", "--labels left"),
    ],
)
def test_an_option_settles_what_is_ambiguous(verla: Verla, text: str, cause: str, option: str) -> None:
    advice = "--labels" if option.startswith("--labels") else option
    verla.refuses(verla.file(text), saying=[cause, advice], command="qr")
    np.testing.assert_allclose(read(verla, text, *option.split())[0], TALL, strict=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5;2\n#NV;3\n4;5\n", "line 2: '#NV'"),
        ("####,3\n" + ROWS, "line 1: '####'"),
        ("#WERT!;#NV\n1;2\n", "line 1: '#WERT!'"),
        ("1\n#NV\n3\n", "line 2: '#NV'"),
        ("1,5 % ;2,5 %\n3,5 % ;4,5 %\n", "is not a number"),
        ("1,5 % ;2,5 %\n3,5;4,5\n1,5;2\n", "line 1: '1,5 %'"),
        ('"$1,200","$3"\n' + ROWS, "line 1: '$1,200'"),
        ("1 234\t2 345\n3 456\t4 567\n", "line 1: '1 234'"),
        ("NULL,NULL\n" + ROWS, "line 1: 'NULL'"),
        ("NA,NA\n" + ROWS, "line 1: the entry in row 1, column 1 is missing"),
        ("x,y\n#N/A,#N/A\n" + ROWS, "line 2: the entry in row 1, column 1 is missing"),
        ('"x" "y"\n"1" NA NA\n"2" 1 2\n', "line 2: the entry in row 1, column 1 is missing"),
        (",x,y\nz,,\n" + labelled("a", "b", "c"), "line 2: the entry in row 1, column 1 is missing"),
        ("x,y,z\n" + ROWS.replace("\n", ",\n"), "line 2: the entry in row 1, column 3 is missing"),
        ("w,x,y\n" + labelled("", "", ""), "line 2: the entry in row 1, column 1 is missing"),
        ("y\n1\n\n3\n", "line 3: this row is empty"),
        ('1\n3\n""\n', "line 3: this row is empty"),
        (",,x,y\n" + labelled("a,1", "a,2", "b,1"), "line 1: several columns have no name"),
        ("# name: S\n# type: sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 2\n1 1 4\n2 2 5\n", "line 2: Octave"),
        ("# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n4\n5\n", "line 2: Octave"),
        ("# name: A\n# type: matrix\n 1 2\n\n# name: B\n# type: matrix\n 3 4\n", "line 6: Octave"),
    ],
)
def test_what_might_be_data_is_never_dropped(verla: Verla, text: str, cause: str) -> None:
    verla.refuses(verla.file(text), saying=[cause], command="qr")


def test_a_and_b_do_not_lose_different_rows(verla: Verla) -> None:
    a, b = verla.file("1,1\n,\n2,1\n3,1\n", "a"), verla.file('3\n4\n""\n7\n', "b")
    verla.refuses(a, b, saying=["a: line 2", "--skip-empty"], command="lstsq")
    verla.refuses(a, b, "--skip-empty", saying=["b: line 3", "--b-skip-empty"], command="lstsq")


def test_one_column_of_decimal_commas_is_not_taken_for_row_names(verla: Verla) -> None:
    text = "y\n3,5\n4,25\n"
    verla.refuses(verla.file(text), saying=["line 2", "--separator ';'"], command="qr")
    np.testing.assert_allclose(read(verla, text, "--separator", ";")[0], [[3.5], [4.25]], strict=True)
    np.testing.assert_allclose(read(verla, "sep=;\n" + text)[0], [[3.5], [4.25]], strict=True)
    np.testing.assert_allclose(read(verla, text, "--separator", ",")[0], [[5.0], [25.0]], strict=True)
