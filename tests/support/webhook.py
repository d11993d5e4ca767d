"""A webhook's receiver on loopback."""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?token=hush-hush"
        self.status, self.reply = 200, b""
        self.accepted, self.refused = [], []
        self.arrivals = {}  # by article id
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, status = self.server, self.server.status
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hook.arrivals[alert.get("article_id")] = time.monotonic()
        (hook.accepted if status == 200 else hook.refused).append(alert)
        self.send_response(status)
        self.send_header("Content-Length", str(len(hook.reply)))
        self.end_headers()
        self.wfile.write(hook.reply)

    def log_message(self, *_):
        pass
