"""Where a table stands in its text: records, names, data rows, totals and footnotes."""
