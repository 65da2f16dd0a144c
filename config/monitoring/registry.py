"""The metrics that each web process keeps of itself."""

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector

THIS_PROCESS = CollectorRegistry()
ProcessCollector(registry=THIS_PROCESS)

REQUEST_SECONDS = Histogram(
    "holdgate_request_seconds",
    "Time to answer a request, by its route's pattern.",
    ["method", "route", "status"],
    buckets=(0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 10),
    registry=THIS_PROCESS,
)
