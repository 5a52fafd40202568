"""Draw with matplotlib, in the reports' style, to SVG that can stand inside a page."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Concatenate, ParamSpec

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, MUTED, RULE = "#1b2733", "#5d6b79", "#dde3e9"
ACCENT, CONTRAST = "#0b6b8a", "#c2571a"

_STYLE = {
    "svg.fonttype": "none",  # Text stays text, so the browser supplies any script's glyphs.
    "svg.hashsalt": "fscore",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_DRAWING = Lock()
"""Matplotlib's settings belong to the whole process."""

P = ParamSpec("P")


def chart(
    width: float, height: float
) -> Callable[[Callable[Concatenate[Axes, P], None]], Callable[P, Markup]]:
    """Turn a function that draws on axes into one that returns SVG.

    Sizes are in inches, and a page is 7.4 wide. The function may resize its figure.
    """

    def decorate(draw: Callable[Concatenate[Axes, P], None]) -> Callable[P, Markup]:
        @wraps(draw)
        def drawn(*args: P.args, **kwargs: P.kwargs) -> Markup:
            text = io.StringIO()
            with _DRAWING, style.context(_STYLE, after_reset=True), warnings.catch_warnings():
                warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not")
                figure = Figure((width, height), layout="constrained")
                draw(figure.add_subplot(), *args, **kwargs)
                figure.savefig(text, format="svg", transparent=True, metadata=_NO_METADATA)
            svg = text.getvalue()
            return Markup(svg[svg.index("<svg") :])

        return drawn

    return decorate


def label(text: str, width: int = 28) -> str:
    """A user's text, on one line and short enough to leave room for the plot."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= width else f"{text[: width - 1]}\N{HORIZONTAL ELLIPSIS}"
