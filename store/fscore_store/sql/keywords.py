"""The words by which a list finds a row.

They are folded here, because SQLite, and Postgres in some locales, know only the case of ASCII.
"""

import unicodedata

import sqlalchemy as sa


def fold(*texts: str | None) -> str:
    """For a row's `keywords`. Postgres stores no NUL."""
    joined = " ".join(filter(None, texts))
    return unicodedata.normalize("NFKC", joined).casefold().replace("\0", " ")


def match(table: sa.FromClause, search: str) -> sa.ColumnElement[bool]:
    """Whether a row has every word of the search. `%` and `_` stand for themselves."""
    words = fold(search).split()
    return sa.and_(sa.true(), *(table.c.keywords.contains(each, autoescape=True) for each in words))
