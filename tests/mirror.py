"""Runs a download server on loopback that misbehaves on request."""

import io
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


def platonov_file(nodes, classes):
    roles, file = np.arange(nodes)[None] % 3, io.BytesIO()
    masks = {f"{name}_masks": roles == role for role, name in enumerate(("train", "val", "test"))}
    edges = np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)])
    np.savez(
        file,
        node_features=np.ones((nodes, 60), np.float32),
        node_labels=np.arange(nodes) % classes,
        edges=edges,
        **masks,
    )
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, fault = self.server.body, self.server.faults.pop(0) if self.server.faults else None
        self.server.requests += 1
        if fault == "404":
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({None: body, "wrong digest": body[::-1]}.get(fault, body[: len(body) // 2]))
        if fault == "stall":
            self.server.closing.wait(10)

    def log_message(self, *arguments):
        pass


@contextmanager
def mirror(body, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.faults, server.requests, server.closing = body, [], 0, threading.Event()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/file"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
