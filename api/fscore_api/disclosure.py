"""Enter in the audit trail the cell values that are shown outside profiles, results and exports.

They are in specs, which name values, and in errors and refusals, which may quote them.
"""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, get_args
from uuid import UUID

from fscore.errors import InputError
from fscore.schema import Record, Value
from fscore.spec import Spec
from fscore.studies.spec import StudySpec
from fscore_store.errors import NotFoundError
from fscore_store.resources import audit
from fscore_store.resources.audit import Caller
from fscore_store.sql.database import Database, Row

REPEAT_SECONDS = 600


def _value_fields(annotation: Any, field: str = "") -> Iterator[str]:
    if annotation == Value:
        yield field
    elif isinstance(annotation, type) and issubclass(annotation, Record):
        for name, info in annotation.model_fields.items():
            yield from _value_fields(info.annotation, name)
    else:
        for part in get_args(annotation):
            yield from _value_fields(part, field)


_FIELDS = "|".join(sorted(set(_value_fields(Spec | StudySpec))))
_NAMES_VALUES = re.compile(rf'"(?:{_FIELDS})":(?!null|\{{\}}|\[\])')
"""Searches a stored spec's compact JSON, which may be too long to parse for each request."""


class Disclosures:
    """The trail cannot be pruned, so a key that polls one route is entered only now and then."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._entered: set[object] = set()
        self._since = time.monotonic()

    def record(self, caller: Caller, route: str, jobs: Iterable[Row]) -> None:
        """Call before these rows' specs and errors are sent."""
        shown = [job for job in jobs if job.error or _NAMES_VALUES.search(job.spec or "")]
        self._record(caller, route, shown)

    def record_panel(self, caller: Caller, job: Row) -> None:
        """Call before a run's best panel is sent, which is a result of the patients' rows."""
        self._record(caller, "best panel", [job])

    def _record(self, caller: Caller, route: str, jobs: Iterable[Row]) -> None:
        if time.monotonic() > self._since + REPEAT_SECONDS:
            self._entered, self._since = set(), time.monotonic()
        shown = {(caller.key_id, route, job.id, bool(job.error)): job for job in jobs}
        new = {mark: (job.kind, job.id) for mark, job in shown.items() if mark not in self._entered}
        audit.record_reads(self._db, caller, new.values())
        self._entered.update(new)


@contextmanager
def audited_refusals(
    db: Database, caller: Caller, subjects: Collection[tuple[str, UUID]]
) -> Iterator[None]:
    """A refusal from inside counts as a read of each of these kinds and ids."""
    try:
        yield
    except NotFoundError:
        raise
    except InputError:
        audit.record_reads(db, caller, subjects)
        raise
