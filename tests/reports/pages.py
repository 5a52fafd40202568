"""Run a small job, and read its report as text."""

from html.parser import HTMLParser

import fscore
from fscore.reports.job import job_report
from tests.front.samples import QUICK


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        self.text += " " * (tag in ("td", "th", "li", "br", "text", "dd", "dt"))

    def handle_data(self, data):
        self.text += data * (self.tags[-1:] != ["style"])

    def between(self, start, end):
        return self.text.partition(start)[2].partition(end)[0]


def report(frame, **fields):
    points = []
    result = fscore.select(
        frame,
        progress=lambda run, point: run == "final" and points.append(point),
        **{"target": "died", "algorithm": QUICK, "outer_folds": 2, "repeats": 1, **fields},
    )
    return result, Page(job_report(result, points))
