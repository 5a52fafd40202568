"""Plan a study on the tables that a Python caller gives."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fscore.errors import InputError
from fscore.jobs.arguments import name_columns, split_options
from fscore.schema import parse
from fscore.spec import Question
from fscore.studies.names import named
from fscore.studies.plan import StudyPlan
from fscore.studies.spec import StudySpec, check
from fscore.tables.profile import ReadOptions
from fscore.tables.reading import read_table
from fscore.tables.sources import Source, is_source

StudyTable = Source | Mapping[str, Any]
StudyTables = Source | Sequence[StudyTable] | Mapping[str, StudyTable]

_PER_DATASET = {*Question.model_fields, *ReadOptions.model_fields}


def plan_study(datasets: StudyTables, fields: Mapping[str, Any]) -> StudyPlan:
    """Read the tables, and check the study against them."""
    shared = {key: value for key, value in fields.items() if key in _PER_DATASET}
    tables, entries = {}, []
    for number, given in enumerate(named(_entries(datasets)), 1):
        entry = shared | given
        if (data := entry.pop("data", None)) is None:
            raise InputError(
                "no_data", f"datasets: entry {number} needs a file or frame as `data`."
            )
        options, entry = split_options(entry)
        tables[str(number)] = read_table(data, options)
        entries.append({**name_columns(entry), "dataset_id": str(number)})
    rest = {key: value for key, value in fields.items() if key not in shared}
    spec = parse(StudySpec, {**name_columns(rest), "datasets": entries})
    return StudyPlan(check(spec, {key: table.profile for key, table in tables.items()}), tables)


def _entries(datasets: StudyTables) -> list[dict[str, Any]]:
    def entry(dataset: object) -> dict[str, Any]:
        return dict(dataset) if isinstance(dataset, Mapping) else {"data": dataset}

    if is_source(datasets) or not isinstance(datasets, Iterable):
        return [{"data": datasets}]
    if isinstance(datasets, Mapping):
        return [{"name": name} | entry(dataset) for name, dataset in datasets.items()]
    return [entry(dataset) for dataset in datasets]
