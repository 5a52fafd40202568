"""From masks to fitness: classifiers, metrics and the objective."""

lazy from fscore.scoring.warmup import exercise


def warm() -> None:
    """Compile every kernel, or load it from the cache, so that no run waits for that."""
    exercise()
