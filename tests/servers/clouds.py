"""The scripted Messages API as Amazon Bedrock and Google's Vertex AI serve it."""

import base64
import json
import re
import struct
import tempfile
import zlib
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from tests.servers.loopback import KEY, Relay
from tests.servers.messages import MessagesServer, error

PROJECT = "a-project"


def frame(headers, payload):
    """One message of AWS's binary event stream."""
    head = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in headers.items()
    )
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", len(head) + len(body) + 16, len(head))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + head + body
    return message + struct.pack(">I", zlib.crc32(message))


class BedrockRelay(Relay):
    def start(self, status, kind, headers=()):
        self.exchange.start(status, "application/vnd.amazon.eventstream", headers)

    def send_json(self, status, body, headers=()):
        self.exchange.send_json(status, {"message": body["error"]["message"]}, headers)

    def send_events(self, events):
        for event in events:
            if event["type"] == "error":
                kind = {":message-type": "exception", ":exception-type": "throttlingException"}
                self.exchange.wfile.write(frame(kind, {"message": event["error"]["message"]}))
            else:
                chunk = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
                kind = {":message-type": "event", ":event-type": "chunk"}
                self.exchange.wfile.write(frame(kind, chunk))


class CloudServer(MessagesServer):
    """The model is in the path, and the body names the version of the API instead."""

    def get(self, exchange):
        exchange.send_json(404, error("not_found_error", "no such path"))

    def post(self, exchange, request):
        relay, named = self.relay(exchange), re.fullmatch(self.path, exchange.path)
        if not named:
            return relay.send_json(404, error("not_found_error", "no such path"))
        if "model" in request or not request.pop("anthropic_version", None):
            self.refused.append("malformed input request")
            return relay.send_json(400, error("invalid_request_error", self.refused[-1]))
        return super().post(relay, request | {"model": unquote(named[1]), "stream": True})


class BedrockServer(CloudServer):
    relay = BedrockRelay
    path = r"/model/([^/]+)/invoke-with-response-stream"

    @property
    def environment(self):
        return {
            "ANTHROPIC_BEDROCK_BASE_URL": self.url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "loopback",
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@cache
def private_key():
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(public_exponent=65537, key_size=1024)  # quick to load
    pem = key.private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    return pem.decode()


class VertexServer(CloudServer):
    """Also Google's token server, at which google-auth signs in with a service account's key."""

    relay = Relay
    path = (
        rf"/projects/{PROJECT}/locations/global/publishers/anthropic/models/(.+):streamRawPredict"
    )

    def __enter__(self):
        super().__enter__()
        self.key_is_revoked = False
        self._folder = tempfile.TemporaryDirectory()
        self.key_file = Path(self._folder.name, "account.json")
        account = {"type": "service_account", "client_email": "reviewer@example.invalid"}
        account |= {"private_key": private_key(), "token_uri": f"{self.url}/token"}
        self.key_file.write_text(json.dumps(account))
        return self

    def __exit__(self, *_):
        super().__exit__()
        self._folder.cleanup()

    def post(self, exchange, request):
        if exchange.path == "/token":
            if self.key_is_revoked or not request["grant_type"].endswith(":jwt-bearer"):
                return exchange.send_json(400, {"error": "invalid_grant"})
            return exchange.send_json(200, {"access_token": KEY, "expires_in": 3600})
        if exchange.headers["authorization"] != f"Bearer {KEY}":
            return exchange.send_json(401, error("authentication_error", "no access token"))
        return super().post(exchange, request)

    @property
    def environment(self):
        return {
            "GOOGLE_APPLICATION_CREDENTIALS": str(self.key_file),
            "NO_GCE_CHECK": "true",
            "ANTHROPIC_VERTEX_BASE_URL": self.url,
            "ANTHROPIC_VERTEX_PROJECT_ID": PROJECT,
            "CLOUD_ML_REGION": "global",
        }
