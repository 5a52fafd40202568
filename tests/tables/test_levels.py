"""Which spellings are one level, in a column and between two tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fscore.tables.export import write_csv
from fscore.tables.levels import match_levels
from fscore.tables.lookup import absent
from fscore.tables.table import Table
from tests.tables.samples import column, content, fuzz, labels, names, read


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("x", ["AA", "Aa", "aa"]),
        ("x", ["BB", "bb", "unknown"]),
        ("x", ["A/A", "A/a", "a/a", "nd"]),
        ("x", ["AaBb", "AABb", "aabb"]),
        ("x", ["A", "a"]),
        ("x", ["CcDEe", "ccDEe", "CCDee"]),
        ("x", ["aB3x", "Ab3X", "k9Qz"]),
        ("icd9", ["250.0", "250.00", "345.1", "345.10"]),
        ("icd9", ["250.00", "401.9", "428.0"]),
        ("x", ["250.0", "250.00", "345.1", "V45.0"]),
        ("x", ["250.0", "345.1", "345.10", "428.0"]),
        ("x", ["1", "1,3", "2,3", "3", "1,2"]),
        ("x", ["1,2", "2,10,11", "4,1", "7"]),
        ("x", ["1", "1; 3", "2; 3", "2", "3"]),
    ],
)
def test_values_that_differ_are_levels_as_they_were_written(name, levels):
    table = Table.load(column(levels * 20, name).dump())
    about = table.profile.columns[1]
    assert (about.kind, about.levels) == ("categorical", dict.fromkeys(levels, 20))
    assert labels(table, name) == levels * 20


@pytest.mark.parametrize(
    ("name", "spellings", "count"),
    [
        ("x", ["Yes", "YES", "yes", "No"], 2),
        ("x", ["M", "m", "F", "f"], 2),
        ("x", ["I", "II", "ii", "Ii", "III"], 3),
        ("x", ["AA", "aa", "AG", "ag"], 2),
        ("x", ["A", "a", "AB", "Ab", "O"], 3),
        ("x", ["X", "x"], 1),
        ("x", ["pT1", "PT1", "pt1", "Non-Hispanic", "Non-hispanic"], 2),
        ("icd10", ["E11.9", "e11.9", "I10"], 2),
        ("site_code", ["1", "1.0", "2"], 2),
        ("x", ["0.5", "0.50", "2.5"], 2),
        ("x", ["140.1", "140.10", "138.2", "141"], 3),
    ],
)
def test_spellings_of_one_value_stay_one_level(name, spellings, count):
    assert column(spellings * 20, name).profile.columns[1].distinct == count


@pytest.mark.parametrize(
    ("values", "levels", "expected"),
    [
        (["aa", "AA", "Aa"], ["AA", "Aa", "aa"], [2, 0, 1]),
        (["aa"], ["AA", "Aa"], [None]),
        (["AA", "Aa", "aa"], ["aa"], [None, None, 0]),
        (["aa", "ag"], ["AA", "AG", "GG"], [0, 1]),
        (["a", "A", "b"], ["a"], [0, None, None]),
        (["345.1", "345.10"], ["345.1"], [0, None]),
        ([345.1, "428"], ["345.1", "345.10", "428.0"], [0, 2]),
        (["yes", "Yes", "Y", "y"], ["No", "Yes"], [1, 1, 1, 1]),
        ([0, "1.0", 1.0, True], ["0", "1"], [0, 1, 1, None]),
        (["NA", ""], ["NA", "b", ""], [0, 2]),
    ],
)
def test_an_exact_spelling_wins_and_a_different_value_never_matches(values, levels, expected):
    assert match_levels(values, levels) == expected


def test_a_table_stored_in_format_1_keeps_its_levels():
    table = Table.load((Path(__file__).parent / "format-1-folded.arrows").read_bytes())
    genes, codes = (Table.load(table.dump()).categories(name)[1] for name in ("gene", "icd9"))
    assert (genes, codes) == (["AA", "BB"], ["250", "345.1"])
    assert match_levels(["aa", "Aa", "AA"], genes) == [0, 0, 0]
    assert match_levels(["345.1", "345.10", "250.00"], codes) == [1, 1, 0]
    assert (absent(["aa"], genes), absent(genes, ["aa"])) == ([], ["BB"])
    assert absent(["aa"], table.profile.columns[0].levels) == []
    assert str(table.dates("admit_date")[0]) == "1964-01-30"


CELLS = st.text("-+=@'a1é", min_size=1, max_size=4).filter(lambda cell: not cell.endswith("'"))


@fuzz(60)
@given(st.lists(CELLS, max_size=6))
def test_an_export_reads_back_unchanged(cells):
    cells = ["word", "-", "+", "++", "+/-", "-ve", *cells]
    table = read(pd.DataFrame({"n": np.arange(len(cells)) / 2, "+ve µ": cells}))
    exported = write_csv(table.cells(names(table)))
    assert exported.startswith(b"\xef\xbb\xbf")
    assert content(read(exported)) == content(table)
    assert labels(table, "+ve µ")[:6] == cells[:6]
