"""What the analyst should know about a job's rows and its validated score."""

from collections.abc import Iterable, Iterator

import numpy as np

from fscore.result import Note, Validation
from fscore.scoring.metrics import score_of
from fscore.selection.cohort import Cohort, group_codes
from fscore.selection.features import UNSEEN, Features
from fscore.selection.intervals import chance_error
from fscore.selection.names import Header, listing
from fscore.selection.predicted import Predicted
from fscore.spec import Spec
from fscore.tables.table import Table

RARE_CLASS_ROWS = 10
SUSPECT_PANEL = 0.98
UNSTABLE = 0.3

_SEVERITIES = ["critical", "warning", "info"]


def by_severity(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: _SEVERITIES.index(note.severity))


def _info(code: str, message: str, *columns: str) -> Note:
    return Note(code=code, severity="info", message=message, columns=list(columns))


def _warning(code: str, message: str, *columns: str) -> Note:
    return Note(code=code, severity="warning", message=message, columns=list(columns))


def validation_notes(
    validation: Validation, predicted: Predicted, panel: list[str]
) -> Iterator[Note]:
    metric = predicted.metric
    chance = score_of(metric, chance_error(predicted, metric))
    low, high = validation.interval or (chance, chance)
    if high >= chance if metric == "brier" else low <= chance:
        yield Note(
            code="chance_level",
            severity="critical",
            message=f"The validated {metric} cannot be told from chance: guessing scores "
            f"{chance:.3f}, and the interval is {low:.3f} to {high:.3f}. Do not rely on it.",
        )
    if (area := validation.metrics["roc_auc"] or 0) >= SUSPECT_PANEL:
        yield _warning(
            "suspicious_panel",
            f"The panel predicts suspiciously well (ROC AUC {area:.3f}). Check that each of its "
            f"columns is known before the outcome is: {listing(panel)}.",
            *panel,
        )
    if validation.stability is not None and validation.stability < UNSTABLE:
        yield _info(
            "unstable_panel",
            f"The folds chose different panels (stability {validation.stability:z.2f}), so other "
            "columns would do about as well as these.",
        )


def cohort_notes(cohort: Cohort, spec: Spec, searched: int, fitted: int) -> Iterator[Note]:
    used, classes = len(cohort.training.y), cohort.classes
    if not spec.outer_folds and not spec.holdout:
        yield _warning(
            "not_validated", "Nothing was validated, and the search score is optimistic."
        )
    counts = zip(classes, np.bincount(cohort.training.y), strict=True)
    if rare := [name for name, count in counts if count < RARE_CLASS_ROWS]:
        yield _warning(
            "rare_classes",
            f"These classes have fewer than {RARE_CLASS_ROWS} rows, too few to learn or to score "
            f"well: {listing(rare)}.",
        )
    if cohort.group and spec.group is None:
        yield _info(
            "group_detected",
            f"{cohort.group!r} looks like a patient identifier that repeats, so each patient's "
            "rows were kept together in every split. Set `group` to change that.",
            cohort.group,
        )
    if len(classes) == 2 and not spec.positive_label:
        yield _info(
            "positive_class", f"Risks are of {classes[1]!r}. Set `positive_label` to change that."
        )
    for code, count, fate in (
        ("rows_dropped", cohort.dropped, "were removed by `drop_rows`"),
        ("rows_unlabelled", cohort.unlabelled, "have no outcome and were set aside"),
        ("patients_shared", cohort.shared_with_holdout, "of hold-out patients were not trained on"),
        (
            "rows_sampled",
            searched * (searched < used),
            f"of {used:,} were drawn at random for the search",
        ),
        ("fit_sampled", fitted * (fitted < used), f"of {used:,} were drawn to fit each model"),
    ):
        if count:
            yield _info(code, f"{count:,} rows {fate}.")
    yield from _cohort_doubts(cohort, spec)
    yield from _reading_notes(cohort.training.table, cohort.features)


def _cohort_doubts(cohort: Cohort, spec: Spec) -> Iterator[Note]:
    table, rows = cohort.training.table, cohort.training.rows
    for name, values in cohort.unmatched.items():
        if values:
            message = f"`drop_rows` found no row where {name!r} is {listing(values)}."
            yield _warning("values_not_found", message, name)
    for name in (c.name for c in table.profile.columns if c.may_group and c.name != cohort.group):
        patients = group_codes(table, name)[rows]
        pairs = patients * (cohort.training.groups.max() + 1) + cohort.training.groups
        if len(np.unique(pairs)) > len(np.unique(patients)):
            message = (
                f"{name!r} looks like a patient identifier, and `group` lets one patient's rows "
                "fall on both sides of a split. That flatters the score."
            )
            yield _warning("patients_split", message, name)
    if spec.holdout and spec.holdout.since and spec.holdout.column:
        name = cohort.header.find(spec.holdout.column, "holdout").name
        if undated := int(np.isnat(table.dates(name)[rows]).sum()):
            message = f"{undated:,} rows have no readable date in {name!r}, and were trained on."
            yield _warning("rows_undated", message, name)


def _reading_notes(table: Table, features: Features) -> Iterator[Note]:
    yield from (_info("rows_skipped", sentence) for sentence in table.profile.read.skipped)
    stray = [c.name for c in table.profile.columns if c.not_numbers and c.name in features.kinds]
    if stray:
        message = f"Text among the numbers of {listing(stray)} was treated as missing."
        yield _info("text_in_numbers", message, *stray)


def new_table_notes(table: Table, panel: Features) -> Iterator[Note]:
    """How far another table's panel columns are from what the model was trained on."""
    values = panel.read(table, np.arange(table.profile.rows))
    header = Header(table.profile)
    for name, column in zip(panel.kinds, values.T, strict=True):
        if name in panel.levels and (unseen := int((column == UNSEEN).sum())):
            message = f"{unseen:,} rows have a level of {name!r} that training did not have."
            yield _warning("unseen_levels", message, name)
        if header.find(name, "panel").missing == table.profile.rows:
            yield _warning("empty_column", f"{name!r} has no value, so all were imputed.", name)
    yield from _reading_notes(table, panel)
