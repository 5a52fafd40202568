"""A reader for the columns of a small training table."""

import numpy as np
import pandas as pd

from fscore.cohort.features import Features
from fscore.models.inputs.column import InputColumn
from fscore.models.inputs.description import describe_columns, identifier_names
from fscore.models.inputs.reader import InputReader
from fscore.tables.reading import read_table
from fscore.tables.table import Table


def trained(source, kinds=None, missing=None, encoded=None, bounds=None):
    """The reader, from columns that went through JSON; and the values that training saw."""
    table = source if isinstance(source, Table) else read_table(source)
    usable = ("numeric", "categorical", "date")
    kinds = {c.name: c.kind for c in table.profile.columns if c.kind in usable} | (kinds or {})
    rows = np.arange(table.profile.rows)
    features = Features.learn(table, rows, kinds, missing or {})
    values = features.read(table, rows)
    described = describe_columns(features, table, rows, values, encoded)
    columns = [InputColumn.model_validate_json(column.model_dump_json()) for column in described]
    return InputReader(columns, identifier_names(table, None), bounds), values


def one_column(cells, name="x", **how):
    return trained(csv({name: cells, "note": [""] * len(cells)}), **how)[0]


def csv(columns, **how):
    return pd.DataFrame(columns).to_csv(index=False, **how).encode()


def codes(batch):
    return [[flag.code for flag in flags] for flags in batch.row_flags()]


def ward(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "mrn": [f"{7000 + at:06}" for at in range(rows)],
            "age": rng.integers(18, 95, rows),
            "bilirubin": rng.lognormal(0, 0.9, rows).round(2) + 0.05,
            "sex": rng.choice(["F", "M"], rows),
            "unit": rng.choice(["cardiac", "medical", "surgical"], rows),
        }
    )
