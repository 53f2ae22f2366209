"""A scripted stand-in for the Messages API, on loopback."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.waiting import wait_for

LAST_WORD = "MODEL-DONE"


class ModelApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._scripts, self._results, self._numbers = {}, [], itertools.count(1)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *calls):
        """A prompt that makes the model send these (tool, arguments) calls in one turn."""
        prompt = f"run-script-{next(self._numbers):04}"
        self._scripts[prompt] = calls
        return prompt

    def next_result(self):
        """Waits for the next tool result that the model is given, and returns it as JSON text."""
        wait_for(lambda: self._results, lambda: "the model got no tool result")
        return json.dumps(self._results.pop(0), ensure_ascii=False)

    def close(self):
        self.shutdown()
        self.server_close()

    def reply(self, body):
        self.requests.append(body)
        if not body.get("tools"):  # A side request, such as for the session's title.
            return [{"type": "text", "text": LAST_WORD}]
        turn = list(itertools.takewhile(lambda message: message["role"] != "assistant", reversed(body["messages"])))
        blocks = [block for message in turn if isinstance(message["content"], list) for block in message["content"]]
        self._results += [block for block in blocks if block["type"] == "tool_result"]
        prompt = next((prompt for prompt in list(self._scripts) if prompt in json.dumps(turn)), None)
        if prompt is None:
            return [{"type": "text", "text": LAST_WORD}]
        return [
            {"type": "tool_use", "id": f"toolu_{next(self._numbers):04}", "name": name, "input": arguments}
            for name, arguments in self._scripts.pop(prompt)
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path == "/v1/messages/count_tokens":
            self._send("application/json", '{"input_tokens": 1}')
        elif path != "/v1/messages":
            self.send_error(404)
        elif body.get("stream"):
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(self._reply(body)))
            self._send("text/event-stream", "".join(events))
        else:
            self._send("application/json", json.dumps(self._reply(body)))

    def log_message(self, *_):
        pass

    def _reply(self, body):
        content = self.server.reply(body)
        return {
            "id": f"msg_{len(self.server.requests)}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": "tool_use" if content[0]["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _events(message):
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}
