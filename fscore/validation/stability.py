"""How far a set of panels agree."""

from fscore.arrays import Bools


def stability(masks: Bools) -> float | None:
    """Nogueira's index: 1 for identical panels, about 0 for random ones of the same size.

    It is undefined for a single panel, and when every panel keeps every column.
    """
    shares = masks.mean(axis=0)
    kept = shares.mean()
    if len(masks) < 2 or kept in (0, 1):
        return None
    spread = len(masks) / (len(masks) - 1) * (shares * (1 - shares)).mean()
    return float(1 - spread / (kept * (1 - kept)))


def frequency(masks: Bools, names: list[str]) -> dict[str, float]:
    """The share of panels with each column that any has, highest first."""
    shares = masks.mean(axis=0)
    return {names[f]: shares[f] for f in (-shares).argsort(kind="stable") if shares[f]}
