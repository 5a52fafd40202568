"""Matrices with a row for each variable."""

import numpy as np
import pandas as pd
import pytest

from fscore.errors import InputError
from tests.tables.samples import content, labels, names, read, workbook

GENES = ["TP53", "SD", "MEAN", "MAX"]
SAMPLES = pd.DataFrame(np.arange(48).reshape(12, 4) * 1.125, columns=GENES)
SAMPLES.index = [f"S{at}" for at in range(12)]
SAMPLES.iloc[1:, 3] = np.nan
LABELLED = SAMPLES.assign(state=["ill", "well"] * 6)


def annotated(frame):
    matrix = frame.T.rename_axis("Hugo_Symbol")
    matrix.insert(0, "Entrez_Gene_Id", range(len(matrix)))
    return matrix.assign(remark="protein coding").to_csv(sep="\t")


SAVED = {
    "csv": lambda frame: frame.T.to_csv(),
    "r": lambda frame: frame.T.to_csv(sep="\t", index_label=False),
    "annotated": lambda frame: "#1.2\n4\t12\n" + annotated(frame),
    "xlsx": lambda frame: workbook(
        Data=[
            ["gene", *frame.index],
            *frame.T.replace(np.nan, None).reset_index().to_numpy().tolist(),
        ]
    ),
    "frame": lambda frame: frame.T,
}


@pytest.mark.parametrize("frame", [SAMPLES, LABELLED, LABELLED[["state", *GENES]]], ids=range(3))
@pytest.mark.parametrize("form", SAVED)
def test_a_matrix_is_the_table_of_its_samples(form, frame):
    table = read(SAVED[form](frame), transpose=True)
    assert content(table) == content(read(frame.rename_axis("sample")))
    assert table.profile.read.transpose


def test_a_matrix_in_parquet_is_transposed():
    table = read(SAMPLES.T.to_parquet(), transpose=True)
    assert content(table) == content(read(SAMPLES.rename_axis("sample")))


def test_a_matrix_without_names_is_refused():
    with pytest.raises(InputError, match="first column must hold"):
        read(SAMPLES.T.round().reset_index(drop=True), transpose=True)


SERIES = """!Series_title\t"A 5" study"

!Sample_title\t"a"\t"b"\t"c"
!Sample_characteristics_ch1\t"state: case"\t"state: control"\t"age: 61"
!Sample_characteristics_ch1\t"age: 54"\t""\t"state: case"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
"1_at"\t1.5\tnull\t0.75
"2_at"\t2.5\t3.25\t1.75
!series_matrix_table_end
"""


def test_a_series_matrix_brings_its_samples_characteristics():
    table = read(SERIES, transpose=True)
    assert names(table) == ["sample", "state", "age", "1_at", "2_at"]
    assert labels(table, "state") == ["case", "control", "case"]
    assert labels(table, "age") == ["54", None, "61"]
    assert labels(table, "1_at") == ["1.5", None, "0.75"]


def test_a_series_matrix_asks_to_be_transposed():
    with pytest.raises(InputError, match="Set `transpose`"):
        read(SERIES)
