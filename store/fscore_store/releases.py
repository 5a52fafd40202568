"""Keep the runs of two releases apart, since each may split rows or write outputs in its own way.

A job's row names the release that computes it. An older worker leaves such a job alone, and a
newer one starts it again.
"""

import re
from importlib.metadata import version

_MAJOR, _MINOR, _PATCH = map(int, re.findall(r"\d+", version("fscore-service"))[:3])
CURRENT = (_MAJOR * 1000 + _MINOR) * 1000 + _PATCH
"""This release as a number that SQL can compare."""
