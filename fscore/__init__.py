"""Feature selection for patient tables: small panels, and scores that hold on new patients.

The names load on first use, so that importing the package loads no numeric library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fscore.errors import InputError
    from fscore.jobs.local import select
    from fscore.result import Result
    from fscore.selector import FeatureSelector, SelectionWarning
    from fscore.spec import Spec
    from fscore.studies.local import study
    from fscore.studies.result import StudyResult
    from fscore.studies.spec import StudySpec
    from fscore.tables.profile import ReadOptions

__all__ = [
    "FeatureSelector",
    "InputError",
    "ReadOptions",
    "Result",
    "SelectionWarning",
    "Spec",
    "StudyResult",
    "StudySpec",
    "select",
    "study",
]

_HOMES = {
    "FeatureSelector": "selector",
    "InputError": "errors",
    "ReadOptions": "tables.profile",
    "Result": "result",
    "SelectionWarning": "selector",
    "Spec": "spec",
    "StudyResult": "studies.result",
    "StudySpec": "studies.spec",
    "select": "jobs.local",
    "study": "studies.local",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fscore' has no attribute {name!r}")
    return getattr(import_module(f"fscore.{_HOMES[name]}"), name)
