"""The service's settings and limits, each from the variable `FSCORE_` plus its name."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import ByteSize, Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from fscore.tables.limits import Limits

KEY_FILE = "api-key"

_TABLE = Limits()


class Settings(BaseSettings):
    """docs/reference/settings.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix="FSCORE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("fscore"))
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    api_key: SecretStr | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"

    lease_seconds: float = Field(30, ge=0.1, le=86_400)
    max_lost_leases: int = Field(3, ge=0)
    threads: PositiveInt = 1
    spare_workers: NonNegativeInt = 3
    retention_days: PositiveFloat | None = Field(None, le=36_500)

    max_upload_bytes: PositiveInt = _TABLE.bytes
    max_decompressed_bytes: PositiveInt = _TABLE.decompressed_bytes
    max_rows: PositiveInt = _TABLE.rows
    max_columns: PositiveInt = _TABLE.columns
    max_cells: PositiveInt = _TABLE.cells
    max_json_bytes: PositiveInt = 4 * 2**20
    max_evaluations: PositiveInt = 10**8
    max_run_seconds: PositiveFloat = 4 * 3600
    max_run_memory: ByteSize = Field(ByteSize(8 * 2**30), gt=0)
    max_stored_iterations: PositiveInt = 2_000_000
    max_queued_jobs: PositiveInt = 1000
    max_queued_runs: PositiveInt = 50_000
    max_models: PositiveInt = 500
    max_score_rows: PositiveInt = 10_000
    max_streams: PositiveInt = 256
    max_helpers: PositiveInt = 4
    helper_seconds: PositiveInt = 600
    helper_memory: ByteSize = Field(ByteSize(12 * 2**30), gt=0)

    @property
    def embedded(self) -> bool:
        return self.broker_url is None

    @property
    def table_limits(self) -> Limits:
        return Limits(
            bytes=self.max_upload_bytes,
            decompressed_bytes=self.max_decompressed_bytes,
            rows=self.max_rows,
            columns=self.max_columns,
            cells=self.max_cells,
        )

    def private_file(self, name: str) -> Path:
        """A path in the data folder. A new or empty folder is closed to other users."""
        folder = self.data_dir.expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            with suppress(PermissionError):  # a mounted one may belong to another user
                folder.chmod(0o700)
        return folder / name

    def find_key(self) -> str | None:
        """`FSCORE_API_KEY`, or else the key that the embedded service made for itself."""
        if self.api_key:
            return self.api_key.get_secret_value().strip()
        path = self.data_dir.expanduser() / KEY_FILE
        return path.read_text().strip() if path.exists() else None
