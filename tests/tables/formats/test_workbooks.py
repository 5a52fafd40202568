"""Merged cells, the choice of a sheet, and zip files."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest
from openpyxl import load_workbook

from fscore.errors import InputError
from tests.tables.samples import cell_types, content, labels, names, read, workbook, zipped

HEADER = ["patient", "ward", "visit", "crp"]
VISITS = [[f"P{at // 3}", "AB"[at // 6 % 2], at % 3, at + 0.5] for at in range(18)]


def with_merges(data, ranges):
    """Written into the XML, since openpyxl builds an object for each cell of a range."""
    cells = "".join(f'<mergeCell ref="{cells}"/>' for cells in ranges)
    merges = f"</sheetData><mergeCells>{cells}</mergeCells>".encode()
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    return zipped({name: part.replace(b"</sheetData>", merges) for name, part in parts.items()})


def merged(rows, ranges):
    book, saved = load_workbook(io.BytesIO(workbook(Data=rows))), io.BytesIO()
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(("above", "left"), [(0, 0), (3, 2)])
def test_a_merged_cell_holds_its_value_for_each_row(above, left):
    rows = [[]] * above + [[None] * left + row for row in [HEADER, *VISITS]]
    ranges = [
        f"{column}{above + 2 + start}:{column}{above + 1 + start + size}"
        for column, size in zip("ABCD"[left:], (3, 6), strict=False)
        for start in range(0, 18, size)
    ]
    assert content(read(merged(rows, ranges))) == content(read(workbook(Data=rows)))


def test_merged_cells_of_xls_hold_their_values_too():
    table = read(Path(__file__).parent / "merged.xls")
    assert content(table) == content(read(workbook(Data=[HEADER, *VISITS])))


def test_merged_titles_names_and_footnotes_are_not_spread():
    header = [["patient", "ward", "First", None], [None, None, "visit", "crp"]]
    rows = [["Ward report"], [], *header, *VISITS, ["Source: the ward register"], []]
    table = read(merged(rows, ["A1:D2", "A3:A4", "B3:B4", "C3:D3", "A5:A7", "A23:D24"]))
    assert names(table) == ["patient", "ward", "First visit", "First crp"]
    assert labels(table, "patient") == [row[0] for row in VISITS]


def test_a_huge_merged_range_adds_no_rows():
    data = with_merges(workbook(Data=[HEADER, *VISITS]), ["D17:XFD1048576", "A99:C1048576"])
    assert read(data).numbers(["crp"])[-4:, 0].tolist() == [14.5, 15.5, 15.5, 15.5]


@pytest.mark.parametrize(
    "other",
    [
        [["a", "b"], *([at, at / 2] for at in range(6))],
        [["who", "sex", "outcome"], *([f"K{at}", "MF"[at % 2], "home"] for at in range(12))],
    ],
)
def test_a_second_real_table_is_ambiguous_however_small(other):
    with pytest.raises(InputError, match="'Log', 'Patients'"):
        read(workbook(Log=[HEADER, *VISITS * 30], Patients=other))


def test_a_codebook_and_a_list_of_codes_are_no_second_table():
    codebook = [["Column", "Min", "Max"], *([name, 0, at] for at, name in enumerate(HEADER))]
    codes = [["Code", "Meaning"], *([at, f"Ward {letter}"] for at, letter in enumerate("ABCDEF"))]
    data = workbook(Codebook=codebook, Data=[HEADER, *VISITS * 30], Codes=codes)
    assert read(data).profile.read.sheet == "Data"


def test_a_sheet_is_named_in_any_case_and_spacing():
    data = workbook(**{"North ": [HEADER, *VISITS], "South": [HEADER, *VISITS[:4]]})
    assert [read(data, sheet=name).profile.rows for name in ("north", " SOUTH")] == [18, 4]


def test_a_workbook_whose_zip_headers_disagree_is_read():
    sound = workbook(Data=[HEADER, *VISITS])
    data = bytearray(sound)
    for member in zipfile.ZipFile(io.BytesIO(sound)).infolist():
        data[member.header_offset + 10] ^= 1  # the time of the last change
    assert content(read(bytes(data))) == content(read(sound))


CSV = cell_types().to_csv(index=False).encode()


@pytest.mark.parametrize(
    "members",
    [
        {"ward.csv": CSV},
        {"out/": b"", "out/ward.csv": CSV, "__MACOSX/out/._ward.csv": b"x", "README.txt": b"Hello"},
        {"part-0.csv.gz": gzip.compress(CSV), "_SUCCESS": b"", "protocol.pdf": b"%PDF"},
        {"ward.parquet": cell_types().to_parquet()},
    ],
    ids=range(4),
)
def test_a_zip_of_one_table_is_that_table(members):
    assert content(read(zipped(members))) == content(read(CSV))


def test_a_zip_may_hold_a_workbook():
    assert read(zipped({"ward.xlsx": workbook(Data=[HEADER, *VISITS])})).profile.rows == 18


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), r"'a\.csv', 'b\.csv'"),
        (zipped({"a.pdf": b"%PDF"}), r"one table.*a\.pdf"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped({"a.zip": zipped({"a.csv": CSV})}), "not a workbook"),
    ],
    ids=range(4),
)
def test_any_other_zip_is_refused(data, said):
    with pytest.raises(InputError, match=said):
        read(data)
