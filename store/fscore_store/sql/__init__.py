"""The tables, and connections to them on Postgres and SQLite."""
