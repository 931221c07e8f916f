"""Translates laneproof's driver protocol into calls of the host, one request at a time."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True  # A new __pycache__ would be an uncommitted change, which the gate refuses.

from host import Host, Refused  # noqa: E402

HELLO = {
    "protocol": 1,
    "name": "python-host",
    "version": "1.0.0",
    "capabilities": ["sessions", "pages"],
    "files": [str(Path(__file__).with_name(name)) for name in ("driver.py", "host.py")],
    "concurrent": True,
}


def take_step(host: Host, request: dict[str, Any]) -> dict[str, Any]:
    step = request["step"]
    if step == "open":
        return {"session": host.open()}
    session, page = host.session(request["session"]), request.get("page")
    if step == "navigate":
        session.navigate(request["url"], page)
    elif step == "evaluate":
        session.evaluate(request["expression"], page)
    elif step == "click":
        session.click(request["selector"], page)
    elif step == "tabs":
        return {"urls": list(session.urls().values())}
    elif step == "closeTab":
        session.close_tab(request["url"])
    elif step == "end":
        host.end(request["session"])
    elif step == "openPage":
        page = session.new_page()
        session.navigate(request["url"], page)
        return {"page": page}
    elif step == "pages":
        urls = session.urls().items()
        return {"pages": [{"id": each, "url": url, "front": each == session.own_page} for each, url in urls]}
    elif step == "screenshot":
        return {"png": session.screenshot(request["page"])}
    else:
        raise ValueError(f"There is no step {step!r}.")
    return {}


def main() -> None:
    host: Host | None = None
    # Bytes, because the protocol is UTF-8 whatever the locale.
    for line in sys.stdin.buffer:
        request = json.loads(line)
        answer: dict[str, Any]
        try:
            if request["step"] == "hello":
                answer = {"result": HELLO}
            elif request["step"] == "start":
                chromium = request["chromium"]
                host = Host(chromium["executable"], chromium["flags"], request["folder"])
                answer = {"result": {}}
            elif host:
                answer = {"result": take_step(host, request)}
            else:
                answer = {"error": "The host has not been started."}
        except Refused as refusal:
            answer = {"refused": str(refusal)}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps({"id": request["id"], **answer}), flush=True)
    if host:
        host.browser.close()


if __name__ == "__main__":
    main()
