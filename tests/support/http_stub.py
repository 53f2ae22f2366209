"""A Streamable HTTP server on loopback, in this process, that can be told to misbehave."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("erase", "peek", "slow")]


class HttpStub(ThreadingHTTPServer):
    """`on[NAME]` takes over a tool, a method, GET or DELETE. It is given the Visit."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Visit)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/mcp"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.on, self.seen, self.tools, self.sessions, self.links = {}, [], TOOLS, set(), []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.socket.close()
        self.drop_connections()

    def drop_connections(self):
        for link in self.links:
            with suppress(OSError):
                link.shutdown(socket.SHUT_RDWR)

    def process_request(self, request, address):
        self.links.append(request)
        super().process_request(request, address)

    def handle_error(self, *_):
        """Tests hang up on it all the time."""

    def got(self, name):
        return [visit for visit in self.seen if visit["name"] == name]


class Visit(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.message = json.loads(body or "{}")
        self.params = self.message.get("params") or {}
        method = self.message.get("method", "answer" if body else self.command)
        self.name = self.params["name"] if method == "tools/call" else method
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append({"name": self.name, "path": self.path, "headers": headers, "body": body})
        self.server.on.get(self.name, self.server.on.get("*", Visit.behave))(self)

    do_POST = do_GET = do_DELETE = serve  # noqa: N815

    def behave(self):
        session = self.headers.get("mcp-session-id")
        if session and session not in self.server.sessions:
            self.reply(404, {"jsonrpc": "2.0", "id": None, "error": {"code": -32001, "message": "Session not found"}})
        elif self.name == "initialize":
            self.server.sessions.add(session := f"s{len(self.server.got('initialize'))}")
            hello = {
                "protocolVersion": self.params["protocolVersion"],
                "capabilities": {"tools": {"listChanged": True}},
            }
            self.reply(200, self.result(hello), {"mcp-session-id": session})
        elif self.name == "server/discover":
            self.reply(200, self.result({"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}))
        elif self.name == "tools/list":
            self.reply(200, self.result({"tools": self.server.tools}))
        elif "method" in self.message and "id" in self.message:
            self.reply(200, self.result())
        else:
            self.reply(405 if self.command == "GET" else 202)

    def result(self, value=None):
        ran = {"content": [{"type": "text", "text": "ran" + "x" * self.params.get("arguments", {}).get("size", 0)}]}
        return {"jsonrpc": "2.0", "id": self.message["id"], "result": value or ran}

    def reply(self, status, body=b"", headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, *events):
        """Starts an event stream, which ends when the handler returns."""
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        self.emit(*events)

    def emit(self, *events):
        for event in events:
            self.wfile.write(event if isinstance(event, bytes) else b"data: %s\n\n" % json.dumps(event).encode())

    def drop(self):
        self.close_connection = True

    def hang(self):
        """Until the other end hangs up."""
        self.rfile.read(1)
        self.drop()

    def log_message(self, *_):
        pass
