"""The words of the lifecycle that jobs, studies and predictions share."""

from typing import Literal

JobKind = Literal["job", "study", "prediction"]
State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Action = Literal["upload", "run", "read", "export", "cancel", "delete"]
