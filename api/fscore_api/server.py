"""Serve the application with uvicorn."""

import gc
import socket

import uvicorn

from fscore_api.app import create_app
from fscore_api.service import Service
from fscore_store.database import Database

GRACE_SECONDS = 20


def serve(db: Database, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM."""
    service = Service(db)
    service.helpers.start()

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            service.watcher.close()  # streams would otherwise use up the whole grace period
            await super().shutdown(sockets)

    config = uvicorn.Config(
        create_app(service),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,  # longer than clients and proxies keep theirs, so they close first
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    gc.freeze()  # a full collection over the imports would show in the latency
    Server(config).run([listener])
