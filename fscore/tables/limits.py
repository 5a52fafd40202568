"""How large a table may be."""

from pydantic import Field

from fscore.errors import LimitError
from fscore.schema import Record

MAX_RATIO = 200
ANY_RATIO_BYTES = 1 << 28
"""Up to this size, a file may unpack to more than `MAX_RATIO` times its own."""


class Limits(Record):
    """The largest table that is read."""

    bytes: int = Field(2**30, ge=1)
    """Size of the file."""
    decompressed_bytes: int = Field(2**31, ge=1)
    """Size of what a gzip, zip, workbook or Parquet file unpacks to."""
    rows: int = Field(5_000_000, ge=1)
    """Rows below the header."""
    columns: int = Field(100_000, ge=1)
    """Columns, blank ones included."""
    cells: int = Field(100_000_000, ge=1)
    """Rows times columns."""

    def check(self, limit: str, size: int) -> None:
        """Refuse a size that exceeds the limit of that name."""
        if size > getattr(self, limit):
            raise self.refusal(limit)

    def check_shape(self, rows: int, columns: int) -> None:
        self.check("rows", rows)
        self.check("columns", columns)
        self.check("cells", rows * columns)

    def check_unpacked(self, size: int, packed: int) -> None:
        """Refuse what a file of `packed` bytes unpacks to, if no real table would."""
        self.check("decompressed_bytes", size)
        if size > max(ANY_RATIO_BYTES, MAX_RATIO * packed):
            raise LimitError(
                "too_many_decompressed_bytes",
                f"The file unpacks to over {MAX_RATIO} times its size, which exceeds the limit. "
                "Give it without compression.",
            )

    def refusal(self, limit: str) -> LimitError:
        return LimitError(
            f"too_many_{limit}",
            f"The table exceeds the limit of {getattr(self, limit):,} {limit.replace('_', ' ')}. "
            "Leave out rows or columns, or raise the limit.",
        )
