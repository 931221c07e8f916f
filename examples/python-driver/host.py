"""A tiny agent host: one Chromium, driven over a pipe, and a browser context for each session."""

from __future__ import annotations

import fcntl
import json
import os
import subprocess
from dataclasses import dataclass, field
from typing import Any


class Refused(Exception):
    """The host said no, and did nothing."""


class Chromium:
    """The DevTools protocol, as JSON messages that each end in a NUL, on the browser's descriptors 3 and 4."""

    def __init__(self, executable: str, flags: list[str], profile: str) -> None:
        its_input, our_output = os.pipe()
        our_input, its_output = os.pipe()

        def use_3_and_4() -> None:
            # Copies come first, since an end of a pipe may itself be 3 or 4.
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (its_input, its_output)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        # Chromium exits when the pipe closes, however this process ends. Standard output is not its to write to.
        self._process = subprocess.Popen(
            [
                executable,
                *flags,
                "--remote-debugging-pipe",
                "--no-startup-window",
                f"--user-data-dir={profile}",
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            close_fds=False,
            preexec_fn=use_3_and_4,
        )
        os.close(its_input)
        os.close(its_output)
        self._input, self._output = open(our_input, "rb", buffering=0), open(our_output, "wb")
        self._unread = b""
        self._last_id = 0
        self._loaded: set[str] = set()

    def send(self, method: str, tab: str | None = None, **params: object) -> Any:
        self._last_id += 1
        command = {
            "id": self._last_id,
            "method": method,
            "params": params,
            **({"sessionId": tab} if tab else {}),
        }
        self._output.write(json.dumps(command).encode() + b"\0")
        self._output.flush()
        while (message := self._read()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']['message']}")
        return message["result"]

    def wait_for_load(self, loader: str) -> None:
        while loader not in self._loaded:
            self._read()
        self._loaded.remove(loader)

    def close(self) -> None:
        self._output.close()
        self._input.close()
        self._process.wait()

    def _read(self) -> Any:
        while b"\0" not in self._unread:
            chunk = self._input.read(1 << 20)
            if not chunk:
                raise RuntimeError("Chromium has exited.")
            self._unread += chunk
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if message.get("method") == "Page.lifecycleEvent" and message["params"]["name"] == "load":
            self._loaded.add(message["params"]["loaderId"])
        return message


@dataclass
class Session:
    """What one agent is given. `attached` has the DevTools session of each page that it has opened."""

    browser: Chromium
    context: str
    own_page: str = ""
    attached: dict[str, str] = field(default_factory=dict)

    def new_page(self) -> str:
        send = self.browser.send
        # A tab behind another paints no frame for a screenshot, so each page has a window of its own.
        target = send("Target.createTarget", url="about:blank", browserContextId=self.context, newWindow=True)
        page: str = target["targetId"]
        tab = self.attached[page] = send("Target.attachToTarget", targetId=page, flatten=True)["sessionId"]
        send("Page.enable", tab)
        send("Page.setLifecycleEventsEnabled", tab, enabled=True)
        # A page then takes input whichever window has the focus.
        send("Emulation.setFocusEmulationEnabled", tab, enabled=True)
        return page

    def urls(self) -> dict[str, str]:
        """The address of each of its pages, by id."""
        return {
            target["targetId"]: target["url"]
            for target in self.browser.send("Target.getTargets")["targetInfos"]
            if target["type"] == "page" and target["browserContextId"] == self.context
        }

    def navigate(self, url: str, page: str | None) -> None:
        result = self.browser.send("Page.navigate", self._tab(page), url=url)
        if result.get("errorText"):
            raise RuntimeError(result["errorText"])
        if "loaderId" in result:  # A change of the fragment alone loads nothing.
            self.browser.wait_for_load(result["loaderId"])

    def evaluate(self, expression: str, page: str | None) -> Any:
        result = self.browser.send(
            "Runtime.evaluate", self._tab(page), expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in result:
            raise RuntimeError(result["result"].get("description", "The expression threw."))
        return result["result"].get("value")

    def click(self, selector: str, page: str | None) -> None:
        element = f"document.querySelector({json.dumps(selector)})"
        box = self.evaluate(
            f"{element}.scrollIntoViewIfNeeded(), {element}.getBoundingClientRect().toJSON()", page
        )
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for kind in ("mousePressed", "mouseReleased"):
            self.browser.send(
                "Input.dispatchMouseEvent", self._tab(page), type=kind, x=x, y=y, button="left", clickCount=1
            )

    def screenshot(self, page: str) -> str:
        """A PNG, in base64."""
        png: str = self.browser.send("Page.captureScreenshot", self._tab(page))["data"]
        return png

    def close_tab(self, url: str) -> None:
        page = next((page for page, shown in self.urls().items() if shown == url), None)
        if page is None:
            raise Refused("The session has no such tab.")
        self.attached.pop(page, None)
        self.browser.send("Target.closeTarget", targetId=page)
        while page in self.urls():  # The answer comes before the tab has gone.
            pass

    def _tab(self, page: str | None) -> str:
        tab = self.attached.get(page or self.own_page)
        if tab is None:
            raise Refused("The session has no such page.")
        return tab


class Host:
    def __init__(self, executable: str, flags: list[str], profile: str) -> None:
        self.browser = Chromium(executable, flags, profile)
        self._sessions: dict[str, Session] = {}

    def open(self) -> str:
        context: str = self.browser.send("Target.createBrowserContext")["browserContextId"]
        session = self._sessions[context] = Session(self.browser, context)
        session.own_page = session.new_page()
        return context

    def session(self, session_id: str) -> Session:
        if session_id not in self._sessions:
            raise Refused("The session has ended.")
        return self._sessions[session_id]

    def end(self, session_id: str) -> None:
        self.browser.send("Target.disposeBrowserContext", browserContextId=self.session(session_id).context)
        del self._sessions[session_id]
