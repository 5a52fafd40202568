"""Traps planted in real tables, and what fscore finds in the untouched ones."""
