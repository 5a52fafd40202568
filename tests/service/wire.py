"""Requests on a bare socket, for clients that misbehave, and a proxy with a path prefix."""

import http.client
import socket
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def connect(service, sent=b""):
    """Its receive buffer is small, so what has not been read is still with the service."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**15)
    connection.settimeout(60)
    connection.connect(("127.0.0.1", service.port))
    connection.sendall(sent)
    return connection


def head(line, key, *headers):
    lines = [f"{line} HTTP/1.1", "Host: fscore", f"Authorization: Bearer {key}", *headers]
    return "\r\n".join([*lines, "", ""]).encode()


@contextmanager
def reading(service, path, key):
    """A response of which only the headers have been read."""
    with (
        connect(service, head(f"GET {path}", key)) as connection,
        closing(http.client.HTTPResponse(connection)) as response,
    ):
        response.begin()
        yield response


def until_closed(read):
    """All that arrives before the service closes or resets the connection."""
    received = bytearray()
    with suppress(ConnectionError):
        while piece := read(2**16):
            received += piece
    return bytes(received)


@contextmanager
def proxy(port, prefix, strip=True, headers=None):
    """Forwards only what is below `prefix`, and rewrites no answer. Yields the service's URL."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if not f"{self.path}/".startswith(f"{prefix}/"):
                self.send_error(404)
                return
            path = (self.path.removeprefix(prefix) or "/") if strip else self.path
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            sent = dict(self.headers) | {"Host": "behind.invalid"} | (headers or {})
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as link, suppress(OSError):
                link.request(self.command, path, body, sent)
                answer = link.getresponse()
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    if name != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                while piece := answer.read1():
                    self.wfile.write(piece)

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{prefix}"
        finally:
            server.shutdown()
