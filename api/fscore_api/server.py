"""Serve the application with uvicorn."""

import gc
import socket
import sys
from functools import partial
from typing import Any

import uvicorn
from pydantic import ValidationError

from fscore_api.app import create_app
from fscore_api.http.connections import TimedProtocol
from fscore_api.service import Service
from fscore_api.settings import HttpSettings
from fscore_store.sql.database import Database

GRACE_SECONDS = 20


def serve(db: Database, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM."""
    try:
        settings = HttpSettings()
    except ValidationError as error:
        fault = error.errors()[0]
        sys.exit(f"Error: FSCORE_{str(fault['loc'][0]).upper()}: {fault['msg']}.")
    service = Service(db)
    service.helpers.start()

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            service.watcher.close()  # streams would otherwise use up the whole grace period
            await super().shutdown(sockets)

    protocol: Any = partial(TimedProtocol, settings)
    config = uvicorn.Config(
        create_app(service, settings),
        http=protocol,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=settings.idle_seconds,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    gc.freeze()  # a full collection over the imports would show in the latency
    Server(config).run([listener])
