"""Which report this is: what a result does not know of itself."""

import re
from datetime import date
from typing import NamedTuple


class Origin(NamedTuple):
    """Each part is left off the report if it is not given."""

    table: str = ""
    """The name of the table."""
    day: date | None = None
    """When the work was done."""
    id: str = ""
    """Of the job or the evaluation, on a service."""
    model_name: str = ""
    model_sha256: str | None = None

    def file_name(self, subject: str, kind: str) -> str:
        """Such as `icu-mortality-2025-03-01-report.html`."""
        words = re.findall(r"\w+", subject.lower())
        parts = "-".join(words)[:80].rstrip("-"), str(self.day or ""), kind
        return "-".join(filter(None, parts)) + ".html"
