"""The query of a paged list."""

from typing import Annotated
from uuid import UUID

from fastapi import Query

Limit = Annotated[int, Query(ge=1, le=200, description="The most items to return.")]
Cursor = Annotated[UUID | None, Query(description="The `next` of the previous page.")]
Search = Annotated[
    str, Query(max_length=200, description="Only items whose names have each of these words.")
]

DEFAULT_LIMIT = 50
