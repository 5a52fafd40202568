"""What a cell means: gaps, numbers, levels and dates."""

import numpy as np
import pandas as pd
import pytest

from fscore.errors import InputError
from fscore.tables.levels import level_key
from tests.tables.samples import column, labels, read

LAB = [f"{at * 1.37:.2f}" for at in range(1, 40)]


@pytest.mark.parametrize(
    "gap", ["", " ", "\t?", "NA", "n/a", "NULL", "NaN", "#DIV/0!", "#N/A", "inf"]
)
def test_missing_markers_are_gaps(gap):
    assert labels(column(["a", gap, "b"]), "x") == ["a", None, "b"]
    assert level_key(gap) == ""


@pytest.mark.parametrize("word", ["None", "-"])
def test_none_is_a_level_among_words_and_a_gap_among_numbers(word):
    assert labels(column([word, ">7", "Norm"]), "x") == [word, ">7", "Norm"]
    assert labels(column([word, "0", "1+"]), "x") == [word, "0", "1+"]
    assert labels(column([word, "0", "1"]), "x") == [None, "0", "1"]


@pytest.mark.parametrize(
    ("written", "value"),
    {
        "<0.5": 0.5,
        "\N{GREATER-THAN OR EQUAL TO} 90": 90,
        "90+": 90,
        "1,234.5": 1234.5,
        "1,234": 1234,
        "1.234.567,5": 1234567.5,
        "1\N{NO-BREAK SPACE}234,5": 1234.5,
        "1'234.5": 1234.5,
        "2,5": 2.5,
        "12.5%": 12.5,
        "$1,200.00": 1200,
        " $ -   ": 0,
        "- €": 0,
        "70 kg": 70,
        "(12.50)": -12.5,
        "12.5-": -12.5,
        "\N{MINUS SIGN}3": -3,
        "+3": 3,
        ".5": 0.5,
        "2.5E-120": 2.5e-120,
        "\uff17\uff16\uff0e\uff15": 76.5,
    }.items(),
)
def test_numbers_are_read_as_people_write_them(written, value):
    table = column([written, *LAB])
    assert (table.profile.columns[1].kind, table.profile.columns[1].not_numbers) == ("numeric", 0)
    assert table.numbers(["x"])[:2, 0].tolist() == [value, 1.37]


@pytest.mark.parametrize(
    "strays", [["hemolysed"], ["1e999"], ["5..2"], ["70 kg", "150 lb"], ["1.5 L", "500 ml"]]
)
def test_stray_text_among_numbers_is_counted_and_has_no_value(strays):
    table = column([*LAB, *strays])
    assert table.profile.columns[1].not_numbers == len(strays)
    assert np.isnan(table.numbers(["x"])[len(LAB) :]).all()


@pytest.mark.parametrize("flag", ["{} {}", "{}{}", "{} ({})", "{}*"])
def test_flagged_laboratory_values_keep_their_numbers(flag):
    values = [tenths / 10 for tenths in range(25, 65)]
    cells = [x if 3.5 <= x <= 5 else flag.format(x, "H" if x > 5 else "L") for x in values]
    table = column(cells)
    assert table.profile.columns[1].kind == "numeric"
    assert table.numbers(["x"])[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1.234;0,5\n987;1\n", [1234, 987]),
        ("a;b\n1.234;0.5\n987;1\n", [1.234, 987]),
        ("a;b\n1,234;0,5\n987;1\n", [1.234, 987]),
        ("a;b\n1.025;0,5\n1.02;1\n", [1.025, 1.02]),
        ("a;b\n1,025;1\n1,020;2\n", [1.025, 1.02]),
        ('a,b\n"1,234",1\n987,2\n', [1234, 987]),
    ],
)
def test_three_digits_after_a_mark_follow_the_other_numbers(text, expected):
    assert read(text).numbers(["a"])[:, 0].tolist() == expected


def test_a_mark_that_nothing_explains_is_refused_until_decimal_is_given():
    text = "a;b\n1.234;1\n987;2\n"
    with pytest.raises(InputError, match=r"'1\.234'.*`decimal`"):
        read(text)
    assert [read(text, decimal=mark).numbers(["a"])[0, 0] for mark in ".,"] == [1.234, 1234]


def test_spellings_of_a_level_are_one_level_under_the_commonest():
    cells = ["Yes", "yes ", "YES", "Yes", "no", "Caf\xe9", "cafe\u0301.", "10", "9.0", "9"]
    expected = {"9": 2, "10": 1, "Caf\xe9": 2, "no": 1, "Yes": 4}
    for order in (cells, cells[::-1]):
        table = column(order)
        assert list(table.profile.columns[1].levels.items()) == list(expected.items())
        assert table.categories("x")[1] == list(expected)


@pytest.mark.parametrize("others", [0, 300])
def test_an_initial_is_one_level_with_its_word(others):
    cells = ["yes", "yes", "y", "n", "n", "no", "male", "m", "f", "female"]
    table = column([*cells, *(f"w{at}" for at in range(others))])
    assert labels(table, "x")[:6] == ["yes"] * 3 + ["n"] * 3
    assert table.profile.columns[1].distinct == 4 + others


def test_many_levels_are_counted_as_few_are():
    cells = [f"{prefix}{at}" for at in range(300) for prefix in ("ab", "AB", "\uff21b", "", "+")]
    table = column(cells)
    assert table.profile.columns[1].distinct == len(table.categories("x")[1]) == 600


@pytest.mark.parametrize(
    "same", [(1, 1.0, "1", " 1.00", "1e0"), (True, "true", "TRUE"), ("a b", " A  B"), (0, -0.0)]
)
def test_level_key_joins_spellings(same):
    assert len(set(map(level_key, same))) == 1


@pytest.mark.parametrize("pair", [("007", 7), (True, 1), (2**60, 2**60 + 1), ("<30", ">30")])
def test_level_key_keeps_levels_apart(pair):
    assert level_key(pair[0]) != level_key(pair[1])


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.%f+01:00",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y%m%d",
        "%d/%m/%Y",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y",
        "%d-%b-%y",
        "%d%b%Y:%H:%M:%S",
        "%d %B %Y",
        "%a, %B %d, %Y",
        "%b %d %Y %I:%M%p",
        "%Y年%m月%d日",
    ],
)
def test_dates_are_recognised_in_any_spelling(spelling):
    days = np.array(["2023-12-31", "2024-03-05", "2024-05-01", "2024-10-13"], "datetime64[D]")
    table = column([*(day.strftime(spelling) for day in days.tolist()), ""])
    assert table.profile.columns[1].kind == "date"
    np.testing.assert_array_equal(table.dates("x"), [*days, np.datetime64("NaT", "D")])


def test_serial_numbers_and_other_languages_are_dates_too():
    assert str(column([45322, 45400], "admit_date").dates("admit_date")[0]) == "2024-01-31"
    days = column(["3. März 2024", "1er août 2024", "5 de enero de 2024"]).dates("x")
    assert days.astype(str).tolist() == ["2024-03-03", "2024-08-01", "2024-01-05"]


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        (["01/02/2024", "03/04/2024"], "ambiguous_date"),
        (["13/02/2024", "02/13/2024"], "ambiguous_date"),
        (["a", "b"], "not_dates"),
        ([45322, 45400], "not_dates"),
    ],
)
def test_dates_are_never_guessed(cells, code):
    with pytest.raises(InputError) as refusal:
        column(cells).dates("x")
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("name", "numbers", "first"),
    [
        ("admit_date", [23_406, 23_000], "2024-01-31"),
        ("RANDDT", [23_406, 23_000], "2024-01-31"),
        ("dob", [-7_305, 5_000], "1940-01-01"),
        ("birth_date", [14_611, 25_000], "1940-01-01"),
        ("visit_date", [13_926_038_400, 13_900_000_000], "2024-01-31"),
        ("admit_dttm", [2_022_321_600, 2_000_000_000], "2024-01-31"),
        ("admit_datetime", [2_022_321_600_000, 2_000_000_000_000], "2024-01-31"),
    ],
)
def test_day_numbers_of_statistics_packages_are_dates_under_such_a_name(name, numbers, first):
    table = column([*numbers, ""], name)
    assert table.profile.columns[1].kind == "date"
    assert table.dates(name)[::2].astype(str).tolist() == [first, "NaT"]
    assert column(numbers).profile.columns[1].kind == "numeric"


@pytest.mark.parametrize("write", [str, lambda wait: str(wait.to_pytimedelta())])
def test_durations_are_days_as_in_a_frame(write):
    waits = pd.to_timedelta(np.arange(-3, 40) * 25_000.5, "s")
    table = column(list(map(write, waits)))
    assert table.profile.columns[1].kind == "numeric"
    np.testing.assert_allclose(
        table.numbers(["x"]), read(pd.DataFrame({"x": waits})).numbers(["x"])
    )


@pytest.mark.parametrize(
    "cells", [["1,5", "2,5", "1", "2", "5"], ["0,8", "1,2", "1,3", "1"], ["1,2", "2,1", "1", "2"]]
)
def test_decimal_commas_are_not_ticked_options(cells):
    assert column(cells * 5).numbers(["x"])[0, 0] == float(cells[0].replace(",", "."))
