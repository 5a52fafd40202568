"""Say what the findings of `discover` leave open."""

from collections.abc import Iterator

from fscore.errors import listing
from fscore.notes import Note, critical, warning
from fscore.result import Result


def discovery_notes(result: Result) -> Iterator[Note]:
    if not (discovery := result.discovery):
        return
    if not result.features:
        yield critical(
            "no_findings",
            f"No single column has enough evidence at a false discovery rate of "
            f"{discovery.fdr:g}, so the panel is empty and every patient gets the same prediction. "
            + (
                "Some columns do matter, but the data cannot tell them from their neighbours. "
                if discovery.clusters
                else "That does not show that no column matters. "
            )
            + "For a panel that predicts, use the algorithm `auto`.",
        )
    for cluster in discovery.clusters:
        found = [name for name in cluster.columns if name in result.features]
        yield warning(
            "indistinguishable_columns",
            f"The data cannot tell these columns apart, as their values or their gaps go together: "
            f"{listing(cluster.columns)}. The probability that at least one of them matters is "
            f"{min(cluster.probability, 0.99):.0%}. "
            + (
                f"The panel has {listing(found)}, but the effect may be another's."
                if found
                else "None has enough evidence by itself, so none is in the panel."
            ),
            *cluster.columns,
        )
