"""What a result tells its reader besides figures."""

from collections.abc import Iterable
from typing import Literal, get_args

from fscore.schema import Record

Severity = Literal["critical", "warning", "info"]


class Note(Record):
    """Something that the analyst should know."""

    code: str
    severity: Severity
    message: str
    columns: list[str] = []


def info(code: str, message: str, *columns: str) -> Note:
    return Note(code=code, severity="info", message=message, columns=list(columns))


def warning(code: str, message: str, *columns: str) -> Note:
    return Note(code=code, severity="warning", message=message, columns=list(columns))


def critical(code: str, message: str, *columns: str) -> Note:
    return Note(code=code, severity="critical", message=message, columns=list(columns))


def by_severity(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: get_args(Severity).index(note.severity))
