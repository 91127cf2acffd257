"""What the scripted servers share: a port, a script, records, and streams that can be held."""

import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.servers.billing import BYTES_PER_TOKEN, Cache, compact

KEY = "loopback-dummy-key"


def text(answer):
    """A text block. Anything but a string is sent as JSON."""
    return {"type": "text", "text": answer if isinstance(answer, str) else compact(answer)}


def call(name, /, **arguments):
    """A tool call. The server gives it an id."""
    return {"type": "tool_use", "name": name, "input": arguments}


def serve(listener, owner):
    listener.owner = owner
    threading.Thread(target=listener.serve_forever, args=(0.1,), daemon=True).start()


def stop_serving(listener):
    with suppress(OSError):  # on Linux this wakes the listener, which otherwise polls for the end
        listener.socket.shutdown(socket.SHUT_RDWR)
    listener.shutdown()
    listener.server_close()


class Hold:
    """Keeps responses half sent. `reached` is set once one is waiting."""

    def __init__(self, when):
        self.when = when
        self.reached = threading.Event()
        self.released = threading.Event()

    def release(self):
        self.released.set()


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            self.server.owner.get(self)

    def do_POST(self):
        length = int(self.headers["content-length"])
        with suppress(ConnectionError):
            if len(body := self.rfile.read(length)) == length:
                is_form = self.headers["content-type"] == "application/x-www-form-urlencoded"
                sent = dict(parse_qsl(body.decode())) if is_form else json.loads(body)
                self.server.owner.post(self, sent)

    def do_CONNECT(self):
        self.server.owner.turned_back.append(self.path)
        self.start(403, "text/plain")

    def log_message(self, *_):
        pass

    def start(self, status, kind, headers=()):
        self.send_response(status)
        for name, value in {"content-type": kind, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send_json(self, status, body, headers=()):
        data = json.dumps(body).encode()
        self.start(status, "application/json", {"content-length": len(data), **dict(headers)})
        self.wfile.write(data)

    def send_events(self, events):
        frames = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.wfile.write("".join(frames).encode())


class Relay:
    """Passes an exchange in another API's form off as one with the Messages API."""

    path = "/v1/messages"

    def __init__(self, exchange):
        self.exchange = exchange

    def __getattr__(self, name):
        return getattr(self.exchange, name)


class Listener(ThreadingHTTPServer):
    request_queue_size = 128


class Loopback:
    """Set `reply`, `fault`, `latency`, `window`, `ttl` and `bytes_per_token` at any time.

    `reply(request)` gives content blocks. `fault(number, request)` gives a fault's name or None,
    for requests numbered from 1.
    """

    def __init__(self, reply, fault=None, latency=0.0, window=1_000_000, ttl=float("inf")):
        self.reply = reply
        self.fault = fault or (lambda number, request: None)
        self.latency = latency
        """Seconds before a response begins, and so before its cache entry can be read."""
        self.window = window
        self.ttl = ttl
        self.bytes_per_token = BYTES_PER_TOKEN
        self.cache = Cache()
        self.requests, self.headers, self.bills, self.usages, self.refused = [], [], [], [], []
        self.turned_back = []
        """Outside addresses that a program under `sealed` asked for."""
        self.closing = threading.Event()
        self._holds = []
        self._lock = threading.Lock()

    def __enter__(self):
        self._listener = Listener(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        serve(self._listener, self)
        return self

    def __exit__(self, *_):
        self.closing.set()
        for hold in self._holds:
            hold.release()
        stop_serving(self._listener)

    def fail(self, fault, *numbers):
        """Answers the requests with these numbers, or all, with a fault. None ends the faults."""
        self.fault = lambda number, request: fault if not numbers or number in numbers else None

    def hold(self, when=lambda request: True):
        self._holds.append(Hold(when))
        return self._holds[-1]

    @property
    def sealed(self):
        """Variables that make this server a program's proxy. It lets nothing through."""
        proxies = {"https_proxy": self.url, "http_proxy": self.url, "no_proxy": "127.0.0.1"}
        return proxies | {name.upper(): value for name, value in proxies.items()}

    @property
    def billed_bytes(self):
        return round(sum(bill.billed for bill in self.bills))

    def tokens_in(self, byte_count):
        return int(byte_count / self.bytes_per_token)

    def record(self, exchange, request):
        """Gives the request's number and its fault."""
        with self._lock:
            self.requests.append(request)
            self.headers.append({name.lower(): value for name, value in exchange.headers.items()})
            return len(self.requests), self.fault(len(self.requests), request)

    def stream(self, exchange, request, events, middle, fault, error):
        """Sends the events. A hold or a fault comes after the first `middle` of them."""
        promised = {"content-length": 2**30} if fault == "drop" else {}
        exchange.start(200, "text/event-stream", promised)
        if fault == "empty":
            return
        exchange.send_events(events[:middle])
        for hold in self._holds:
            if hold.when(request):
                hold.reached.set()
                hold.released.wait()
        if fault == "stall":
            self.closing.wait()
        elif fault == "error_event":
            exchange.send_events([error])
        elif fault not in ("cut", "drop"):
            exchange.send_events(events[middle:])
