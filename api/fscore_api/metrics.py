"""The queue's metrics, for Prometheus."""

from collections.abc import Iterator

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)
from prometheus_client.registry import Collector

from fscore_api.service import Service
from fscore_store.queue import counts
from fscore_store.sql.schema import now


class QueueMetrics(Collector):
    """Read from the database at each scrape, so workers need no port of their own."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        backlog, tallies = counts.backlog(self._service.db), counts.tallies(self._service.db)
        age = (now() - backlog.oldest).total_seconds() if backlog.oldest else 0
        streams = sum(list(self._service.watcher.open.values()))
        for name, meaning, value in (
            ("queue_depth", "Runs waiting for a worker.", backlog.waiting),
            ("queue_age_seconds", "Age of the oldest job with a run waiting.", age),
            ("runs_running", "Runs that a worker holds.", backlog.running),
            ("jobs_active", "Queued work of any kind that has not ended.", backlog.jobs),
            ("streams_open", "Streams and waiting requests on this process.", streams),
        ):
            yield GaugeMetricFamily(f"fscore_{name}", meaning, float(value))

        def total(name: str) -> float:
            return sum(float(getattr(row, name)) for row in tallies)

        yield SummaryMetricFamily(
            "fscore_run_seconds", "Time of finished runs.", int(total("done")), total("seconds")
        )
        yield CounterMetricFamily("fscore_evaluations", "Subsets evaluated.", total("evaluations"))
        yield CounterMetricFamily(
            "fscore_lost_leases", "Leases that expired.", total("lost_leases")
        )
        ended = CounterMetricFamily("fscore_jobs_ended", "Jobs by last state.", labels=["state"])
        for row in tallies:
            if row.state:
                ended.add_metric([row.state], float(row.jobs))
        yield ended
