"""Fill a template into one self-contained HTML page."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fscore.reports.formatting import column_value, count, figure, num, pct, significant, span
from fscore.reports.masking import rows

LONG_NAME = 24


def render(template: str, context: Mapping[str, Any]) -> str:
    """Every value is escaped, except the charts of `fscore.reports.drawing`."""
    return _environment().get_template(template).render(context)


def prose(text: str) -> Markup:
    """A message, with its `field` names set as code."""
    return Markup(re.sub(r"`(\w+)`", r"<code>\1</code>", str(escape(text))))


def name(text: str) -> Markup:
    """A user's name for something. A long one may break after its own punctuation."""
    parts = re.split(r"(?<=[_./])(?=[^\W\d_])", text) if len(text) > LONG_NAME else [text]
    return Markup("<bdi>{}</bdi>").format(Markup("<wbr>").join(parts))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fscore.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = column_value, count, figure, name, num, pct, prose, rows, significant, span
    environment.filters |= {f.__name__: f for f in filters}
    environment.globals["zip"] = zip
    return environment
