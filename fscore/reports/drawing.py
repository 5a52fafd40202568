"""Draw with matplotlib, in the reports' style, to SVG that can stand inside a page."""

import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from threading import Lock
from typing import Concatenate, cast

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, MaxNLocator

INK, MUTED, RULE = "#1b2733", "#5d6b79", "#dde3e9"
ACCENT, CONTRAST = "#0b6b8a", "#c2571a"
COLOURS = (ACCENT, CONTRAST, "#2e9e5b", "#b5378c", "#b39700", "#6a4fc2", "#45b5e0", "#6b4226")
ROUND = [1, 2, 5, 10]
_LETTER = 6.0
"""The width of a digit, in points, in the widest font that a browser may choose."""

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


class RoomyTicks(MaxNLocator):
    """Round ticks along a horizontal axis, as many as leave a space between their labels."""

    def __init__(self, integer: bool = False) -> None:
        super().__init__(steps=[1, 2, 2.5, 5, 10], integer=integer, min_n_ticks=1)

    def __call__(self) -> Sequence[float]:
        axis = cast(Axis, self.axis)
        low, high = axis.get_view_interval()
        points = 72 * axis.axes.bbox.width / axis.axes.figure.dpi
        for bins in range(8, 0, -1):
            self.set_params(nbins=bins)
            ticks = self.tick_values(low, high)
            letters = max(map(len, axis.get_major_formatter().format_ticks(list(ticks))))
            if points * abs((ticks[1] - ticks[0]) / (high - low)) >= _LETTER * (letters + 1.2):
                break
        return ticks


def chart[**P](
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
                for axes in figure.axes:
                    if type(axes.xaxis.get_major_locator()) is AutoLocator:
                        axes.xaxis.set_major_locator(RoomyTicks())
                figure.savefig(text, format="svg", transparent=True, metadata=_NO_METADATA)
            svg = text.getvalue()
            return Markup(svg[svg.index("<svg") :])

        return drawn

    return decorate


def percent(share: float, place: float = 0) -> str:
    """The label of a tick."""
    return f"{round(100 * share, 6):zg}%"


def heighten(axes: Axes, inches: float) -> None:
    if figure := axes.get_figure(root=True):
        figure.set_figheight(inches)


def label(text: str, width: int = 28) -> str:
    """A user's text, on one line and short enough to leave room for the plot."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= width else f"{text[: width - 1]}\N{HORIZONTAL ELLIPSIS}"
