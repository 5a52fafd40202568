"""From masks to fitness: classifiers, metrics and the objective."""


def warm() -> None:
    """Compile every kernel, or load it from the cache, so that no run waits for that."""
    from fscore.scoring.warmup import exercise

    exercise()
