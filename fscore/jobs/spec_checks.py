"""Refuse, before any work is queued, whatever the profiles show cannot run."""

from collections.abc import Iterable
from typing import get_args

from fscore.cohort.panel_limits import searched_constraints
from fscore.cohort.roles import Roles, assign_roles
from fscore.errors import InputError, listing
from fscore.outcomes.target import Target
from fscore.result import Result
from fscore.scoring.learners import AnyLearner, Custom
from fscore.spec import Discover, Holdout, Spec
from fscore.tables.lookup import ColumnLookup, absent, unknown_values, unmatched_drops
from fscore.tables.profile import MAX_LISTED_LEVELS, Column, Profile

SMALL_TABLE_ROWS = 500
SMALL_TABLE_REPEATS = 3
MIN_PATIENTS = 4
SITE_FOLDS, MAX_SITES = 10, 500


def check(spec: Spec, profile: Profile, holdout: Profile | None = None) -> Spec:
    """The spec with its defaults filled in, or an `InputError`."""
    header = ColumnLookup(profile)
    _check_discovery(spec)
    roles = assign_roles(spec, profile, spec.holdout, spec.site)
    spec.algorithm.check(searched_constraints(spec, header, roles.candidates, roles.required))
    _check_task(spec, roles.target)
    if isinstance(spec.classifier, Custom) and spec.classifier.model is None:
        raise InputError("custom_classifier", "classifier: name one, such as `logistic`.")
    if roles.site:
        spec = spec.updated(
            outer_folds=_site_folds(spec, header.find(roles.site, "site")), repeats=1
        )
    patients = header.find(roles.group, "group") if roles.group else None
    check_patients(patients.distinct + patients.missing if patients else profile.rows, spec)
    for name, values in spec.drop_rows.items():
        column = header.find(name, "drop_rows")
        if column.levels:
            unmatched_drops(column.name, values, column.levels)
    _check_breakdowns(spec, header, roles)
    if spec.holdout:
        _check_holdout(spec.holdout, header)
    if spec.holdout and spec.holdout.dataset_id and not holdout:
        raise InputError("no_holdout_table", "holdout: without a server, give the table itself.")
    if holdout:
        _check_second_table(spec, roles, holdout)
        if holdout.sha256 == profile.sha256:
            raise InputError("conflict", "holdout: it is the training table. Give another one.")
    repeats = SMALL_TABLE_REPEATS if profile.rows <= SMALL_TABLE_ROWS else 1
    metric = spec.metric or roles.target.metrics[0]
    return spec.updated(repeats=spec.repeats or repeats, metric=metric)


def workload(spec: Spec, profile: Profile) -> int:
    """About how many masks all the runs of a checked job ask for."""
    header, roles = ColumnLookup(profile), assign_roles(spec, profile, spec.holdout, spec.site)
    constraints = searched_constraints(spec, header, roles.candidates, roles.required)
    masks = spec.algorithm.workload(constraints)
    return min(masks, spec.max_evaluations or masks) * len(spec.labels)


def check_prediction(result: Result, profile: Profile) -> None:
    """Refuse a table that lacks a column of the panel."""
    _check_present(result.features, profile, "The table to predict")


def check_patients(patients: int, spec: Spec) -> None:
    if patients < (needed := max(MIN_PATIENTS, 0 if spec.site else spec.outer_folds)):
        raise InputError(
            "too_few_rows",
            f"There are {patients} patients (rows, or groups of rows), and this job needs at "
            f"least {needed}. Add patients, lower `outer_folds`, or set `group` to false.",
        )


def _site_folds(spec: Spec, column: Column) -> int:
    sites = column.distinct + bool(column.missing)
    if not 2 <= column.distinct <= MAX_SITES:
        raise InputError(
            "too_few_sites" if column.distinct < 2 else "too_many_levels",
            f"site: {column.name!r} has {column.distinct:,} different values. Name a column of 2 "
            f"to {MAX_SITES} hospitals or centres.",
        )
    return spec.outer_folds and min(sites, max(spec.outer_folds, SITE_FOLDS))


def _check_discovery(spec: Spec) -> None:
    limits = {
        "require": spec.require,
        "min_features": spec.min_features > 1,
        "max_features": spec.max_features,
        "max_cost": spec.max_cost is not None,
        "screen": spec.screen,
    }
    if isinstance(spec.algorithm, Discover) and (given := [*filter(limits.get, limits)]):
        raise InputError(
            "conflict",
            f"{', '.join(given)}: `discover` returns just the columns that have evidence, and to "
            "force a column in or out would void that guarantee. It already judges each column "
            "beside all the others. Drop this, or use the algorithm `auto`.",
        )


def _check_task(spec: Spec, target: Target) -> None:
    task = f"{target.name!r} makes this a {target.task} job"
    if target.task not in spec.classifier.tasks:
        able = [kind().name for kind in get_args(AnyLearner) if target.task in kind.tasks]
        raise InputError(
            "unsupported_classifier",
            f"classifier: {task}, which `{spec.classifier.name}` cannot do. "
            f"Name one of {listing(able)}.",
        )
    if spec.metric and spec.metric not in target.metrics:
        raise InputError(
            "unsupported_metric",
            f"metric: {task}, which has no `{spec.metric}`. Name one of {listing(target.metrics)}.",
        )


def _check_breakdowns(spec: Spec, header: ColumnLookup, roles: Roles) -> None:
    for column in (header.find(name, "subgroups") for name in spec.subgroups):
        if (
            column.distinct > MAX_LISTED_LEVELS
            and roles.kinds.get(column.name, column.kind) != "numeric"
        ):
            raise InputError(
                "too_many_levels",
                f"subgroups: {column.name!r} has {column.distinct:,} levels. "
                f"Name a numeric column, or one with at most {MAX_LISTED_LEVELS}.",
            )
    for column in (header.find(name, "compare") for name in spec.compare):
        if column.kind != "numeric":
            raise InputError(
                "not_numeric", f"compare: {column.name!r} is {column.kind}. Name a numeric score."
            )
    if spec.compare:
        roles.target.check_comparable()
    if spec.threshold:
        roles.target.check_single_risk()


def _check_holdout(holdout: Holdout, header: ColumnLookup) -> None:
    if not holdout.column:
        return
    column = header.find(holdout.column, "holdout")
    if holdout.since and column.kind != "date":
        raise InputError(
            "not_a_date", f"holdout: {column.name!r} is {column.kind}, and `since` needs dates."
        )
    if holdout.values and column.levels and (unknown := absent(holdout.values, column.levels)):
        raise unknown_values("holdout", column.name, unknown, column.levels)


def _check_second_table(spec: Spec, roles: Roles, holdout: Profile) -> None:
    needed = [*roles.target.columns, *roles.candidates, *spec.subgroups, *spec.compare]
    needed += spec.drop_rows
    _check_present([*needed, roles.group] if roles.group else needed, holdout, "The hold-out table")


def _check_present(names: Iterable[str], profile: Profile, table: str) -> None:
    header = ColumnLookup(profile)
    if lacking := [name for name in names if not header.get(name)]:
        raise InputError(
            "missing_column", f"{table} has no column {listing(lacking)}. Add it under that name."
        )
