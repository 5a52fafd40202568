"""Texts and algorithms for the tests of the reports, the commands and the page."""

SCRIPT = "<script>window.hacked=1</script>"
QUICK = {"name": "mda", "population": 6, "iterations": 5}
ENDLESS = {"name": "mda", "population": 50, "iterations": 100_000}
