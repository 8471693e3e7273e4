"""The status page, in Chromium."""

import threading
from contextlib import contextmanager

from harness.access import create_token, log_in
from harness.browser import open_browser
from harness.cli import Cli
from harness.load import ask
from harness.web import Web

MARKUP = "<img src=x onerror=alert(1)></td><script>alert(2)</script>"


@contextmanager
def lookups(client, *words):
    """Keeps a name hot."""
    done = threading.Event()

    def look():
        while not done.wait(0.05):
            client.call("LOOKUP", *words)

    thread = threading.Thread(target=look)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_the_page_shows_ranges_load_moves_and_the_audit_and_names_only_as_text(idle_daemon):
    web = Web(idle_daemon)
    dibs = Cli(idle_daemon)
    ask(idle_daemon, [("CLAIM", "default", n, "one") for n in range(1234)])
    dibs("split", "0")
    dibs("move", "0", "--to", "1")
    dibs("audit")
    token = create_token(idle_daemon, "root", "admin")
    client = log_in(idle_daemon.connect(), token)

    with open_browser() as browser:
        with lookups(client, "default/<b>\x1b[2J", MARKUP):
            browser.call("Page.navigate", url=f"http://127.0.0.1:{web.port}/")
            browser.wait_for_text("#audit", "Clean: 1,234 names checked")
            assert browser.texts("#verdict") == ["Healthy"]
            assert browser.texts("#totals dd")[0] == "1,234"
            ranges = [len(browser.texts(f".lane:nth-child({n}) .range")) for n in (2, 4)]
            assert ranges == [1, 2]
            assert "shard 0 → 1" in browser.texts("#moves tr")[1]
            assert browser.texts("#names td") == []

            browser.submit("#token", token)
            browser.wait_for_text("#names", MARKUP)
            assert browser.texts("#names td")[:2] == [MARKUP, r"default/<b>\u{1b}[2J"]
            assert browser.texts("#names td *") == []
            for chart in ("rates", "latencies"):
                line = f"document.querySelector('#{chart} path.blue')"
                assert browser.evaluate(f"{line}.getAttribute('d')")
        assert browser.complaints == []

        idle_daemon.stop()
        browser.wait_for_text("#verdict", "Unreachable")

        (idle_daemon.data / "journal/shard-0.a").unlink()
        Web(idle_daemon, "--http", f"127.0.0.1:{web.port}")
        browser.wait_for_text("#verdict", "Degraded")
        assert "shard-0.a" in browser.texts("#problems li")[0]
        assert len(browser.texts(".range.unavailable")) == 1
