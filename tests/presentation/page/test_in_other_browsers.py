"""One short visit in Firefox and in WebKit. Each driver is only given scripts to run, and elements to click."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from helpers import program

import riskexact as rx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(find, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := find():
                return found
        time.sleep(0.1)
    return find()


@contextmanager
def running(*command):
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(folder):
    binary, port = program("firefox-esr"), free_port()
    from marionette_driver.marionette import Marionette

    (folder / "user.js").write_text(f'user_pref("marionette.port", {port});')
    with running(binary, "--headless", "--marionette", "--no-remote", "--profile", folder):
        driver = Marionette("127.0.0.1", port=port)
        driver.start_session(timeout=60)
        yield SimpleNamespace(
            open=driver.navigate,
            run=driver.execute_script,
            click=lambda selector: driver.find_element("css selector", selector).click(),
            reload=driver.refresh,
        )
        driver.delete_session()


@contextmanager
def webkit(folder):
    port, opener = free_port(), build_opener(ProxyHandler({}))

    def post(path, **body):
        request = Request(f"http://127.0.0.1:{port}/session{path}", json.dumps(body).encode())
        with opener.open(request, timeout=60) as answer:
            return json.load(answer)["value"]

    def click(selector):
        (found,) = eventually(lambda: post(f"{session}/element", using="css selector", value=selector), 10).values()
        post(f"{session}/element/{found}/click")

    with running(program("xvfb-run"), "--auto-servernum", program("WebKitWebDriver"), f"--port={port}"):
        session = "/" + eventually(lambda: post("", capabilities={}))["sessionId"]
        yield SimpleNamespace(
            open=lambda url: post(f"{session}/url", url=url),
            run=lambda script: post(f"{session}/execute/sync", script=script, args=[]),
            click=click,
            reload=lambda: post(f"{session}/refresh"),
        )


@pytest.mark.parametrize("browser", [firefox, webkit])
def test_asking_entering_rolls_going_back_and_reloading(tmp_path, browser):
    rx.page(output=tmp_path / "page.html")
    with browser(tmp_path) as tab:

        def says(part, words):
            return eventually(lambda: words in tab.run(f"return document.getElementById('{part}').textContent"), 10)

        tab.open((tmp_path / "page.html").as_uri() + "#attackers=3&defenders=2")
        tab.click("#attack .more")
        assert says("win", "65.60%")  # 3 that can fight against 2, and then 2 against 1
        tab.click("#outcomes button:nth-child(2)")
        assert says("win", "75.42%")
        tab.click("#outcomes button")
        assert says("fortune", "It began with 4 against 2")
        tab.run("history.back()")
        assert says("win", "75.42%")
        tab.reload()
        assert says("last", "both lose 1")
        tab.click("#undo")
        assert says("win", "65.60%")
