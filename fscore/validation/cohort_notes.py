"""What the analyst should know about a job's rows and columns, and what fscore decided."""

import json
from collections.abc import Iterator

import numpy as np

from fscore.cohort.cohort import Cohort
from fscore.cohort.features import Features
from fscore.cohort.linkage import MANY_GAPS
from fscore.errors import listing
from fscore.notes import Note, info, warning
from fscore.optimizers.base import Swarm
from fscore.spec import Spec
from fscore.tables.lookup import UNSEEN, ColumnLookup
from fscore.tables.table import Table

MAX_NAMED = 10
WIDE_TABLE_COLUMNS = 100
_PARTS_OF_OUTCOME = ("follow_up", "other_event", "from_target")


def cohort_notes(cohort: Cohort, spec: Spec, searched: int, fitted: int) -> Iterator[Note]:
    used, flow = len(cohort.training.y), cohort.flow
    if not spec.outer_folds and not spec.holdout:
        yield warning("not_validated", "Nothing was validated, and the search score is optimistic.")
    yield from cohort.outcome.doubts(cohort.training.y)
    yield from _patient_notes(cohort, spec)
    yield from _value_notes(cohort)
    for code, count, fate in (
        ("rows_dropped", flow.dropped, "were removed by `drop_rows`"),
        ("rows_unlabelled", flow.unlabelled, "have no outcome and were set aside"),
        ("patients_shared", flow.shared_with_holdout, "of hold-out patients were not trained on"),
        (
            "rows_sampled",
            searched * (searched < used),
            f"of {used:,} were drawn at random for the search",
        ),
        ("fit_sampled", fitted * (fitted < used), f"of {used:,} were drawn to fit each model"),
    ):
        if count:
            yield info(code, f"{count:,} rows {fate}.")
    yield from _cohort_doubts(cohort, spec)
    yield from _reading_notes(cohort.training.table, cohort.features)


def search_notes(cohort: Cohort, spec: Spec) -> Iterator[Note]:
    candidates = len(cohort.features.kinds)
    if isinstance(spec.algorithm, Swarm) and not spec.screen and candidates > WIDE_TABLE_COLUMNS:
        yield info(
            "wide_table",
            f"`{spec.algorithm.name}` searched all {candidates:,} candidate columns, and among so "
            "many it keeps a great number by chance. Set `screen`, for example to 30, to search "
            "only the most promising ones.",
        )


def _patient_notes(cohort: Cohort, spec: Spec) -> Iterator[Note]:
    flow = cohort.flow
    for name in flow.split_patients:
        message = (
            f"{name!r} looks like a patient identifier, and `group` lets one patient's rows "
            "fall on both sides of a split. That inflates the score."
        )
        yield warning("patients_split", message, name)
    if flow.copied:
        yield info(
            "rows_copied",
            f"{flow.copied:,} rows repeat another in all but a few columns, as after a join, so "
            "they were kept with it in every split. Set `group` to false to turn that off.",
        )
    if not (group := flow.group):
        return
    if spec.group is None:
        yield info(
            "group_detected",
            f"{group!r} looks like a patient identifier that repeats, so each patient's "
            "rows were kept together in every split. Set `group` to change that.",
            group,
        )
    if flow.filled_down:
        message = f"{group!r} is written on each patient's first row only, and was filled down."
        yield warning("group_filled", message, group)
    if flow.shares_sites:
        message = (
            f"{group!r} has a few large levels, so it was taken for a site. Training keeps the "
            "sites that are also in the hold-out."
        )
        yield info("group_is_site", message, group)
    if lacking := flow.unidentified + flow.unidentified_elsewhere:
        message = (
            f"{lacking:,} rows have no {group!r} and were set aside, because each may be another "
            "row's patient. Fill it in, or give the column an empty list in `missing_values` "
            "to count each as a new patient."
        )
        yield warning("group_missing", message, group)
    elif flow.without_group:
        many = flow.without_group >= MANY_GAPS * len(flow.training)
        message = f"{flow.without_group:,} rows have no {group!r}. Each counts as a new patient."
        yield (warning if many else info)("group_missing", message, group)


def _value_notes(cohort: Cohort) -> Iterator[Note]:
    yield from cohort.target.decisions(cohort.training.table, cohort.training.rows)
    for name, unknown in cohort.flow.unknown.items():
        if unknown:
            message = (
                f"In {name!r}, {listing(map(str, unknown))} stood for an outcome that is not "
                "known. Set `missing_values` to change that."
            )
            yield info("unknown_outcomes", message, name)
    if found := cohort.found_codes:
        named = [f"{name!r} ({', '.join(map(str, codes))})" for name, codes in found.items()]
        more = f" and {len(named) - MAX_NAMED:,} more" * (len(named) > MAX_NAMED)
        message = (
            "These values stand far from the rest of their columns, and were read as not "
            f"measured: {', '.join(named[:MAX_NAMED])}{more}. Set `missing_values` to change that."
        )
        yield info("missing_codes", message, *found)
    yield from _outcome_notes(cohort)


def _outcome_notes(cohort: Cohort) -> Iterator[Note]:
    target = cohort.target.name
    indicators = [column.name for column in cohort.left_out if column.reason == "censoring"]
    if times := cohort.follow_up:
        message = (
            f"{target!r} looks like an event indicator, with its follow-up time in "
            f"{listing(times)}. Censoring is being ignored: a patient who left early counts as "
            f"free of the event. {_survival_spec(target, times[0])} Here the time is no candidate "
            "unless `require` names it."
        )
        # Someone who excluded the time knows of it, and may have a fixed period in mind.
        known = {*times} <= {c.name for c in cohort.left_out if c.reason == "excluded"}
        yield (info if known else warning)("censoring_ignored", message, *times)
    elif indicators:
        message = (
            f"{target!r} looks like a follow-up time, with its event in {indicators[0]!r}. "
            "Censoring is being ignored: a patient who left early counts as having had the event. "
            + _survival_spec(indicators[0], target)
        )
        yield warning("censoring_ignored", message, *indicators)
    if not times and (parts := [c.name for c in cohort.left_out if c.reason in _PARTS_OF_OUTCOME]):
        message = (
            "These columns were left out, because their values seem to follow from the outcome or "
            f"from what happened during follow-up: {listing(parts)}. Use `require` for any that is "
            "known in advance."
        )
        yield warning("outcome_columns", message, *parts)


def _survival_spec(event: str, time: str) -> str:
    fields = json.dumps({"target": event, "time": time}, ensure_ascii=False)
    return f"To predict the time to the event, run the job with {fields}."


def _cohort_doubts(cohort: Cohort, spec: Spec) -> Iterator[Note]:
    table, rows = cohort.training.table, cohort.training.rows
    for name, values in cohort.flow.unmatched.items():
        if values:
            message = f"`drop_rows` found no row where {name!r} is {listing(values)}."
            yield warning("values_not_found", message, name)
    if spec.holdout and spec.holdout.since and spec.holdout.column:
        name = cohort.header.find(spec.holdout.column, "holdout").name
        if undated := int(np.isnat(table.dates(name)[rows]).sum()):
            message = f"{undated:,} rows have no readable date in {name!r}, and were trained on."
            yield warning("rows_undated", message, name)


def _reading_notes(table: Table, features: Features) -> Iterator[Note]:
    yield from (info("rows_skipped", sentence) for sentence in table.profile.read.skipped)
    stray = [c.name for c in table.profile.columns if c.not_numbers and c.name in features.kinds]
    if stray:
        message = f"Text among the numbers of {listing(stray)} was treated as missing."
        yield info("text_in_numbers", message, *stray)


def new_table_notes(table: Table, panel: Features) -> Iterator[Note]:
    """How far another table's panel columns are from what the model was trained on."""
    values = panel.read(table, np.arange(table.profile.rows))
    header = ColumnLookup(table.profile)
    for name, column in zip(panel.kinds, values.T, strict=True):
        if name in panel.levels and (unseen := int((column == UNSEEN).sum())):
            message = f"{unseen:,} rows have a level of {name!r} that training did not have."
            yield warning("unseen_levels", message, name)
        if header.find(name, "panel").missing == table.profile.rows:
            yield warning("empty_column", f"{name!r} has no value, so all were imputed.", name)
    yield from _reading_notes(table, panel)
