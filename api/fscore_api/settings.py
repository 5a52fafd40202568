"""The settings that only the HTTP server has, each from the variable `FSCORE_` plus its name."""

import re

from pydantic import Field, PositiveInt, field_validator
from pydantic_settings import BaseSettings

from fscore_store.settings import Settings

PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)
"""A path that needs no escaping in a header, a URL or a page."""


class HttpSettings(BaseSettings):
    """docs/reference/settings.md describes each one."""

    model_config = Settings.model_config

    root_path: str = ""
    idle_seconds: int = Field(75, ge=1, le=86_400)
    stall_seconds: float = Field(30, ge=0.1, le=86_400)
    max_downloads: PositiveInt = 32

    @field_validator("root_path")
    @classmethod
    def _plain_path(cls, given: str) -> str:
        path = f"/{given.strip('/')}".rstrip("/")
        if not PREFIX.fullmatch(path):
            raise ValueError("give a path such as /fscore, of letters, digits and . _ ~ -")
        return path
