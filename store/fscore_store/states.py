"""The words of the lifecycle that jobs, studies, predictions and evaluations share."""

from typing import Literal

JobKind = Literal["job", "study", "prediction", "evaluation"]
State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Action = Literal["upload", "create", "run", "score", "read", "export", "cancel", "delete"]
