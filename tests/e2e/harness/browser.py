"""Headless Chromium, driven over its DevTools pipe: JSON messages that each end in a zero byte."""

import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness.waiting import PATIENCE_S, wait_until

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # which cannot be had as root, or in most containers
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,1100",
]


class Browser:
    """One tab."""

    def __init__(self, pipe: socket.socket) -> None:
        self.pipe = pipe
        self.received = b""
        self.last_id = 0
        self.complaints: list[Any] = []  # exceptions, failed loads and breaches of the policy
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        self.call("Log.enable")
        self.call("Runtime.enable")

    def read(self) -> Any:
        while b"\0" not in self.received:
            more = self.pipe.recv(1 << 16)
            assert more, "Chromium has ended"
            self.received += more
        message, _, self.received = self.received.partition(b"\0")
        return json.loads(message)

    def call(self, method: str, **params: object) -> Any:
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.pipe.sendall(json.dumps(request).encode() + b"\0")
        while (message := self.read()).get("id") != self.last_id:
            if message.get("method") in ("Log.entryAdded", "Runtime.exceptionThrown"):
                self.complaints.append(message["params"])
        assert "result" in message, message
        return message["result"]

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector: str) -> Any:
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map((each) => each.textContent)")

    def wait_for_text(self, selector: str, text: str) -> None:
        wait_until(lambda: text in "".join(self.texts(selector)), f"{text!r} in {selector}")

    def submit(self, field: str, text: str) -> None:
        self.evaluate(f"document.querySelector({json.dumps(field)}).focus()")
        self.call("Input.insertText", text=text)
        self.evaluate("document.activeElement.form.requestSubmit()")


@contextmanager
def open_browser() -> Iterator[Browser]:
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE_S)
    with ours, tempfile.TemporaryDirectory(prefix="dibs-test-") as profile:
        # It reads descriptor 3, and writes 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4<&0 </dev/null', "chromium", *FLAGS]
        command.append(f"--user-data-dir={profile}")
        with theirs:
            process = subprocess.Popen(command, stdin=theirs.fileno())
        try:
            yield Browser(ours)
            ours.shutdown(socket.SHUT_WR)  # upon which it ends
            process.wait(PATIENCE_S)
        finally:
            process.kill()
            process.wait()
