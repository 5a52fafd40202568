"""From a table and a spec to rows, patients, columns, their encoding and splits."""
