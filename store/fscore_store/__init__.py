"""The database: tables, queries and the run queue."""
