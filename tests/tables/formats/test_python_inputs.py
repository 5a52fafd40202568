"""What `select`, `study` and `read_table` take, and how they refuse the rest."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fscore
from fscore.tables.reading import frame_bytes, read_table
from tests.tables.samples import cell_types, content, read

QUICK = {"algorithm": "filter", "classifier": "logistic", "outer_folds": 0}
FORMS = {
    "binary file": lambda frame: io.BytesIO(frame.to_csv(index=False).encode()),
    "text file": lambda frame: io.StringIO(frame.to_csv(index=False)),
    "bytearray": lambda frame: bytearray(frame.to_parquet()),
    "arrow": pa.Table.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame).cast({pl.String: pl.Categorical}),
}


def numbered(seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 3)))
    frame[3] = (frame[0] + frame[1] > 0).astype(int)
    return frame


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form):
    assert content(read_table(FORMS[form](cell_types()))) == content(read(cell_types()))


def test_a_polars_frame_is_uploaded_as_the_same_table():
    assert content(read(frame_bytes(pl.from_pandas(cell_types())))) == content(read(cell_types()))


@pytest.mark.parametrize("form", ["text file", "arrow", "polars"])
def test_a_holdout_comes_in_any_form(form):
    train, test = (numbered(seed).add_prefix("x") for seed in (0, 1))
    given = fscore.select(FORMS[form](train), target="x3", holdout=FORMS[form](test), **QUICK)
    assert given.holdout == fscore.select(train, target="x3", holdout=test, **QUICK).holdout


def test_integers_name_the_columns_of_a_frame():
    fields = {"exclude": [0], "require": np.int64(2), "kinds": {1: "numeric"}, "costs": {1: 2}}
    assert set(fscore.select(numbered(), target=3, **fields, **QUICK).features) == {"1", "2"}


def test_a_study_takes_the_same_tables_and_options():
    matrix = io.StringIO(numbered().add_prefix("x").T.to_csv())
    datasets = [{"data": matrix, "transpose": True, "target": "x3"}, numbered()]
    result = fscore.study(datasets, ["filter"], target=3, runs=2)
    assert [dataset.rows for dataset in result.datasets] == [60, 60]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"max_feature": 2}, "max_feature: there is no such field. Did you mean `max_features`"),
        ({"target": None}, "target"),
        ({"metric": "auk"}, "metric"),
        ({"algorithm": "nope"}, "algorithm"),
        ({"classifier": object()}, "classifier"),
        ({"exclude": [None]}, "exclude"),
        ({"holdout": 3}, "holdout"),
        ({"holdout": np.eye(2)}, "holdout"),
        ({"header_row": 0}, "header_row"),
        ({"threads": "2"}, "threads"),
        ({"progress": True}, "progress"),
        ({"data": None}, "NoneType"),
        ({"data": np.eye(3)}, "ndarray"),
        ({"data": pd.Series([1, 2])}, "Series"),
        ({"data": pl.LazyFrame({"a": [1]})}, "LazyFrame"),
        ({"data": pl.DataFrame({"a": [[1]]})}, "lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_wrong_argument_of_select_is_an_input_error(fields, said):
    with pytest.raises(fscore.InputError, match=said):
        fscore.select(**{"data": numbered(), "target": 3, **QUICK, **fields})


@pytest.mark.parametrize(
    "fields",
    [
        {"datasets": 3},
        {"datasets": [3]},
        {"datasets": []},
        {"algorithms": 3},
        {"run": 2},
        {"sheet": 1},
    ],
    ids=str,
)
def test_every_wrong_argument_of_study_is_an_input_error(fields):
    with pytest.raises(fscore.InputError):
        fscore.study(**{"datasets": [numbered()], "algorithms": ["filter"], "target": 3, **fields})


def test_every_wrong_argument_of_read_table_is_an_input_error():
    (closed := io.BytesIO()).close()
    for arguments in [(closed,), (b"a\n1\n", {"sheet": "a"}), (b"a\n1\n", None, 5)]:
        with pytest.raises(fscore.InputError):
            read_table(*arguments)
