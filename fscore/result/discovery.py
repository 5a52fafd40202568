"""The evidence behind the findings of `discover`."""

from fscore.schema import Record


class Cluster(Record):
    """Correlated columns that the data cannot tell apart."""

    columns: list[str]
    """Likeliest first."""
    probability: float
    """That at least one of them matters."""


class Discovery(Record):
    """What `discover` knows besides its q-values."""

    fdr: float
    probabilities: dict[str, float]
    """That a column matters beside all the others, highest first, down to 0.05. A column that
    stands for its near copies has the probability that any of them matters."""
    clusters: list[Cluster]
