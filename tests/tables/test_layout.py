"""No row is lost or shifted in silence, and what surrounds a table is not data."""

import pytest

from fscore.errors import InputError
from tests.tables.samples import content, labels, names, read

HEADER = "name,age,weight,died\n"
ROWS = "".join(f"p{at},{30 + at * 7 % 50},{60 + at}.5,{at % 2}\n" for at in range(12))


@pytest.mark.parametrize("before", [0, 1, 100])
@pytest.mark.parametrize("after", [0, 1])
@pytest.mark.parametrize("row", ["x,1,2", "x,1,2,3,4", "x", "x,1,2,3" * 5, '"x,1,2,3', 'x,1,2,"3'])
def test_a_ragged_row_is_refused_with_its_line(row, before, after):
    with pytest.raises(InputError, match=rf"row on line {2 + 12 * before} "):
        read(HEADER + ROWS * before + row + "\n" + ROWS * after)


def test_line_numbers_count_titles_blank_lines_and_breaks_in_cells():
    with pytest.raises(InputError, match="row on line 7 "):
        read("Title\r\n" + HEADER + '"a\nb",1,2,3\n\nc,4,5,6\nd,7\n' + ROWS)


@pytest.mark.parametrize("before", [1, 100])
def test_ditto_marks_do_not_swallow_rows(before):
    with pytest.raises(InputError, match=f"line {2 + 12 * before} has a quote"):
        read(HEADER + ROWS * before + '",1,2,0\nx,3,4,1\n",5,6,0\n' + ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\n1,2,\n3,4,5\n6,7,8,\n9,1,2\n",
        "a,b,c,\n1,2,3,\n4,5,\n6,7,8,\n",
        "a,b,c,\n1,2,3,\n4,5,6,7,\n6,7,8,\n",
        "a,b\nr1,1,2\nr2,3,4\nr3,5,6\n",
    ],
)
def test_a_trailing_separator_does_not_hide_a_shifted_row(text):
    with pytest.raises(InputError, match="cells, but the header"):
        read(text)


@pytest.mark.parametrize("delimiter", '"\n\0é')
def test_an_impossible_delimiter_is_refused(delimiter):
    with pytest.raises(InputError, match="`delimiter`"):
        read(HEADER + ROWS, delimiter=delimiter)


def test_a_harmless_trailing_separator_is_accepted():
    assert labels(read("a,b\n1,2\n3,4,\n5,6\n"), "b") == ["2", "4", "6"]


def test_quotes_and_line_breaks_in_cells_are_kept():
    table = read('a,b\n1,"two\nlines, one comma"\n2,5" tall\n3,"said ""no"""\n')
    assert table.cells(["b"])["b"].tolist() == ["two\nlines, one comma", '5" tall', 'said "no"']


@pytest.mark.parametrize("text", [ROWS, "63,1,145,rare\n67,1,160,a\n", "y,n,a\nn,n,a\ny,y,b\n"])
def test_a_file_with_no_header_does_not_lose_its_first_row(text):
    with pytest.raises(InputError, match="Line 1 looks like data"):
        read(text)
    assert read(text, header_row=1).profile.rows == text.count("\n") - 1


@pytest.mark.parametrize("header", ["0,1,2,3", ",0,1,2", "400,402,404,class", "id,2019,2021,y"])
def test_columns_may_be_named_by_numbers(header):
    assert read(header + "\n" + ROWS).profile.rows == 12


def test_blank_and_repeated_names_become_distinct():
    table = read(',a, a ,a.1,"b\n c",,\n1,2,3,4,5,6,\n7,8,9,1,2,3,\n')
    assert names(table) == ["Unnamed: 0", "a", "a.2", "a.1", "b c", "Unnamed: 5"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (HEADER + ",years,kg,\n" + ROWS, "Row 2 holds units"),
        (HEADER + "----,---,------,----\n" + ROWS, "Row 2 holds units"),
        (HEADER + "Full name,Age in years,Weight,Outcome\n" + ROWS, "Row 2 holds units"),
        (HEADER + ROWS + "Total,500,800,6\n", "Row 14 is a footer"),
        (HEADER + ROWS + "Mean,50,80,0.5\nSD,5,8,0.5\n", "Row 15 is a footer"),
        (HEADER + ROWS + ",,,\n,,800,\n", "Row 15 is a footer"),
        (HEADER + ROWS + "Source: the ward register,,,\n", "Row 14 is a footer"),
        (HEADER + ROWS.replace("p6", HEADER + "p6"), "header are left out: 1, from row 8"),
    ],
    ids=range(8),
)
def test_rows_that_are_not_data_are_left_out_and_named(text, said):
    table = read(text)
    assert content(table) == content(read(HEADER + ROWS))
    assert said in table.profile.read.skipped[-1]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS + "Max,50,80,0\n",
        ROWS + "p99,,,\n",
        "total,1,2,0\n" + ROWS + "total,3,4,1\n",
        "p99,,,\n" + ROWS,
        "p99,unknown,,1\n" + ROWS,
        (ROWS + "p99,,,\n").replace("\n", "\n\n"),
    ],
    ids=range(6),
)
def test_odd_patients_at_either_end_are_kept(rows):
    profile = read(HEADER + rows).profile
    assert (profile.rows, profile.read.skipped) == (len(rows.split()), [])


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Patient,Measures,,Outcome\n" + HEADER, HEADER.strip().split(",")),
        (",1,2,3\n" + HEADER, HEADER.strip().split(",")),
        (",Day 1,Day 2,\nname,crp,crp,died\n", ["name", "Day 1 crp", "Day 2 crp", "died"]),
        ("name,BP,,died\n,sys,dia,\n", ["name", "BP sys", "BP dia", "died"]),
    ],
)
def test_two_header_rows_give_one_name_to_each_column(header, expected):
    table = read(header + ROWS)
    assert (names(table), table.profile.rows) == (expected, 12)


@pytest.mark.parametrize(
    "text", ["age\n61\n", "age,sex\n61,F", "age;x\n61;1,5\n", "age,b\n61,a;b\n"]
)
def test_one_row_is_a_table(text):
    assert read(text).numbers(["age"]).tolist() == [[61]]
