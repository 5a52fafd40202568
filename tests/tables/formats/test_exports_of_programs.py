"""What surveys, registries, databases and R write around a table is not data."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fscore.errors import InputError
from tests.tables.samples import content, fuzz, labels, names, read, workbook

NAMES = ["pid", "age", "crp", "ward", "died"]
WARDS = ["east", "day unit", "west"]


def rows(count):
    return [
        [
            f"P-{at:03}",
            str(30 + at * 7 % 50),
            f"{at * 3 % 11}.5",
            WARDS[at % 3],
            ["no", "yes"][at % 2],
        ]
        for at in range(count)
    ]


def text(lines, delimiter=",", **how):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter, lineterminator="\n", **how).writerows(lines)
    return saved.getvalue()


def padded(lines, between, left="", right=""):
    return "".join(
        left + between.join(f"{cell:<9}" for cell in line) + right + "\n" for line in lines
    )


QUESTIONS = ["Your code", "How old are you?\nIn years", "Latest CRP", "Which ward?", "Outcome"]
IMPORT_IDS = [f'{{"ImportId":"QID{at}"}}' for at in range(5)]
TYPES = ["STRING", "NUMBER", "NUMBER", "STRING", "STRING"]
DASHES = ["-" * 9] * 5
BORDER = "+" + "+".join(["-" * 11] * 5) + "+\n"
NOTES = [["---"], ["Dataset: Deaths, 2024"], ["Query Parameters:"], ["Wards: All"], ["---"]] * 14

EXPORTS = {
    "qualtrics": lambda body: text([NAMES, QUESTIONS, IMPORT_IDS, *body]),
    "qualtrics sheet": lambda body: workbook(Data=[NAMES, QUESTIONS, IMPORT_IDS, *body]),
    "cbioportal": lambda body: text(
        [["#Code", *QUESTIONS[2:], "Age"], ["#STRING", *TYPES[1:]], ["#1", *"1111"], NAMES, *body],
        "\t",
    ),
    "cbioportal without its marks": lambda body: text([NAMES, TYPES, [*"11191"], QUESTIONS, *body]),
    "comments": lambda body: '# made by "x, on Monday\n' * 200 + text([NAMES, *body]),
    "comment below the names": lambda body: text([NAMES, ["# checked"], *body]),
    "types and units": lambda body: text([NAMES, TYPES, ["", "years", "mg/L", "", ""], *body]),
    "sqlcmd": lambda body: text([NAMES, DASHES, *body]) + f"\n({len(body)} rows affected)\n",
    "sqlcmd padded": lambda body: padded([NAMES, DASHES, *body], " ") + "\n(9 rows affected)\n",
    "management studio": lambda body: (
        padded([NAMES, DASHES, *body], " ")
        + "\n(9 rows affected)\n\nCompletion time: 2024-05-01T10:00:00\n"
    ),
    "psql": lambda body: (
        padded([NAMES], " | ", " ")
        + BORDER[1:-2]
        + "\n"
        + padded(body, " | ", " ")
        + "(9 rows)\n\n"
    ),
    "psql unaligned": lambda body: text([NAMES, *body], "|") + "(9 rows)\n",
    "mysql": lambda body: BORDER.join(
        [
            "",
            padded([NAMES], " | ", "| ", " |"),
            padded(body, " | ", "| ", " |"),
            "9 rows in set (0.01 sec)\n",
        ]
    ),
    "markdown": lambda body: padded([NAMES, DASHES, *body], " | ", "| ", " |"),
    "registry notes": lambda body: text([NAMES, *body, *NOTES], "\t", quoting=csv.QUOTE_ALL),
    "registry notes in a sheet": lambda body: workbook(Data=[NAMES, *body, *NOTES]),
    "footnotes": lambda body: text([NAMES, *body]) + "* estimated\nSource: the register, 2024\n",
    "scattered footnotes": lambda body: workbook(
        Data=[NAMES, *body, ["Notes"], [None, "in years"], [None, None, None, "two sites only"]]
    ),
    "row count": lambda body: text([NAMES, *body, ["Row count", len(body)]]),
    "row count in a sheet": lambda body: workbook(Data=[NAMES, *body, ["Count", len(body)]]),
    "labels at the end": lambda body: text([NAMES, *body, TYPES]),
}


@pytest.mark.parametrize("count", [8, 300])
@pytest.mark.parametrize("program", EXPORTS)
def test_an_export_reads_as_its_bare_table_and_says_what_is_left_out(program, count):
    table = read(EXPORTS[program](rows(count)))
    assert content(table) == content(read(text([NAMES, *rows(count)])))
    assert table.profile.read.skipped


def test_the_lines_that_are_left_out_are_named():
    table = read("# a\n# b\n" + EXPORTS["sqlcmd"](rows(8)))
    assert table.profile.read.skipped == [
        "Rows 1 to 2 are above the column names, and are left out.",
        "Row 4 holds units or labels, and is read as header.",
        "Row 14 is a footer or a total, and is left out.",
    ]


@pytest.mark.parametrize("first", ["#pid", "#", "% seen", "# of visits"])
@pytest.mark.parametrize("above", ["", "##version=4\n##source=lab\n"])
def test_the_names_may_begin_like_a_comment(first, above):
    table = read(above + text([[first, *NAMES[1:]], *rows(8)]))
    assert (names(table), table.profile.rows) == ([first, *NAMES[1:]], 8)


def test_identifiers_may_begin_like_comments():
    body = [[f"#{at}", *row[1:]] for at, row in enumerate(rows(8))]
    assert [read(text([[name, *NAMES[1:]], *body])).profile.rows for name in "#x"] == [8, 8]


def test_questions_over_columns_of_words_are_no_respondent():
    answers = [[WARDS[at % 3], ["Agree", "Disagree"][at % 2], "MF"[at % 5 % 2]] for at in range(20)]
    table = read(text([["Q1", "Q2", "Q3"], ["Which ward?", "Do you agree?", "Your sex"], *answers]))
    assert table.profile.rows == 20


@pytest.mark.parametrize("options", [0, 2, 9])
def test_a_survey_names_its_options_in_a_second_row(options):
    ticks = [f"Symptom {letter}" for letter in "abcdefghi"[:options]]
    lines = [
        ["Respondent ID", "Start Date", "Sex?", "Better?", *["Which?", *[""] * 8][:options]],
        ["", "", "Response", "Response", *ticks],
    ]
    for at in range(20):
        ticked = [tick * ((at + place) % 3 > 0) for place, tick in enumerate(ticks)]
        lines.append([1180 + at, f"2024-03-{at + 1:02}", "MF"[at % 2], "YN"[at % 3 % 2], *ticked])
    table = read(text(lines))
    assert table.profile.rows == 20
    assert names(table) == [*lines[0][:4], *(f"Which? {tick}" for tick in ticks)]


def test_subtotals_between_the_rows_are_left_out():
    lines = [["Notes", "ward", "sex", "deaths"]]
    for ward in WARDS:
        lines += [
            ["", ward, "F", 4],
            ["", ward, "M", 5],
            ["", ward, "U", 1],
            ["Total", ward, "", 10],
        ]
    table = read(text([*lines, ["Total", "", "", 30], *NOTES], "\t"))
    assert table.numbers(["deaths"])[:, 0].tolist() == [4, 5, 1] * 3


ODD = st.sampled_from(["", "NA", "unknown", "not done", "hemolysed", "see notes above", "-", "*"])


@fuzz(150)
@given(
    st.lists(ODD, min_size=4, max_size=4), st.sampled_from([0, 30]), st.booleans(), st.booleans()
)
def test_a_patient_is_kept_whatever_else_the_row_holds(odd, place, numbered, set_off):
    body = rows(30)
    body.insert(place, ["P-999", *odd])
    if numbered:
        body = [[at + 1, *row[1:]] for at, row in enumerate(body)]
    if set_off:
        body.insert(place, [])
    assert read(text([NAMES, *body])).profile.rows == 31


@fuzz(100)
@given(
    st.lists(ODD, min_size=3, max_size=3), st.sampled_from([0, 30]), st.sampled_from(["", "Ann"])
)
def test_a_patient_with_no_identifier_is_kept_for_an_outcome(odd, place, name):
    body = rows(30)
    body.insert(place, [name, *odd, "yes"])
    assert read(text([NAMES, *body])).profile.rows == 31


@pytest.mark.parametrize(
    "last", ["P-009", "P-009,41", "\nP-009,41,2.5", "Mary Ann Lee,41", "#9,41"]
)
def test_a_row_that_is_cut_off_is_no_footer(last):
    with pytest.raises(InputError, match="cells, but the header"):
        read(text([NAMES, *rows(8)]) + last)


def test_a_named_patient_below_a_blank_row_is_kept():
    assert read(text([NAMES, *rows(9), [], ["Ann Lee", "", "", "", "yes"]])).profile.rows == 10


def test_a_last_patient_may_have_only_a_rare_outcome():
    assert read("crp,class\n" + "1.5,benign\n" * 20 + ",malignant\n").profile.rows == 21


def test_the_end_of_a_long_last_cell_is_no_footer():
    note = "seen twice\nPlan: home with a nurse\nand a review"
    assert (
        read(text([NAMES, *rows(8), [*rows(9)[8][:4], note]])).cells(["died"]).iloc[-1, 0] == note
    )


@pytest.mark.parametrize(
    ("delimiter", "quote"), [(" ", '"'), ("\t", '"'), (",", '"'), ("\t", ""), (" ", "")]
)
@pytest.mark.parametrize("row_name", ["{}", "case{}"])
def test_row_names_of_r_are_an_identifier(delimiter, quote, row_name):
    def line(*cells):
        return delimiter.join(f"{quote}{c}{quote}" if isinstance(c, str) else str(c) for c in cells)

    body = [line(row_name.format(at + 1), 40 + at % 7, at / 2, "ab"[at % 2]) for at in range(20)]
    table = read("\n".join([line("age", "crp", "arm"), *body]))
    assert names(table) == ["Unnamed: 0", "age", "crp", "arm"]
    assert table.profile.columns[0].kind == "identifier"
    assert table.numbers(["age", "crp"])[1].tolist() == [41, 0.5]


def test_a_header_that_lacks_its_last_name_is_not_shifted():
    with pytest.raises(InputError, match="cells, but the header"):
        read(text([NAMES[:-1], *(row[:1] + row[3:] * 2 for row in rows(9))], "\t"))


def test_a_single_column_is_not_split_at_its_spaces():
    assert labels(read("blood group\nA pos\nO neg\n"), "blood group") == ["A pos", "O neg"]


def test_quotes_may_be_escaped_with_a_backslash():
    table = read('n,note\n1,"said \\"no, thanks\\""\n2,"C:\\temp"\n')
    assert table.cells(["note"])["note"].tolist() == ['said "no, thanks"', "C:\\temp"]


def test_repeating_instruments_are_named_but_one_instrument_is_a_table():
    frame = pd.DataFrame(
        {
            "record_id": [1, 1, 2, 2],
            "redcap_repeat_instrument": ["", "labs"] * 2,
            "crp": [None, 2] * 2,
        }
    )
    with pytest.raises(InputError, match=r"REDCap export with repeating instruments \(labs\)"):
        read(frame.to_csv(index=False))
    assert [read(frame[start::2].to_csv(index=False)).profile.rows for start in (0, 1)] == [2, 2]
