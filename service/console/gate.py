"""What a request must show before its body is read, and what every response carries."""

import hmac
import re
import shutil
from pathlib import Path

from fastapi import Request
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from models.errors import Refusal
from service.config.console import ConsoleConfig
from service.config.mqtt import is_loopback
from service.console.operation import MEGABYTE, Operation
from service.console.photo_archive import SPARE_DISK_BYTES

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; frame-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")


class Gate:
    """Without TLS, a foreign name is refused: a web page could have pointed it at this machine."""

    def __init__(self, app: ASGIApp, settings: ConsoleConfig) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        settings, app = self._settings, self._app
        parts = _HOST.fullmatch(Headers(scope=scope).get("host", "").lower())
        host = parts[1] or parts[2] if parts else ""
        scope["secure"] = bool(settings.certificate) or host in settings.proxy_hosts
        if not (host and (scope["secure"] or is_loopback(host))):
            remedy = "Open it as localhost, or list the proxy's name in console.proxy_hosts."
            app = JSONResponse(
                {"reason": "wrong_host", "error": f"This is not the console's name. {remedy}"}, 400
            )
        await app(scope, receive, send_with_headers)


def check_size(request: Request, operation: Operation) -> None:
    if "transfer-encoding" in request.headers:
        raise Refusal("length_required", "The request does not say how long it is. Send Content-Length.")
    if int(request.headers.get("content-length", 0)) > operation.most_bytes:
        most = operation.most_bytes
        limit = f"{most // MEGABYTE} MB" if operation.takes_files else f"{most // 1000} kB"
        raise Refusal("too_large", f"That is more than the {limit} that can be sent at once. Send less.")


def check_room(request: Request, folder: Path) -> None:
    """An upload waits on the journal's disk, twice over if it is kept for an import."""
    length = int(request.headers.get("content-length", 0))
    if length > MEGABYTE and 2 * length > shutil.disk_usage(folder).free - SPARE_DISK_BYTES:
        raise Refusal("disk_full", "The disk has no room for this upload. Free some space, or send less.")


def check_origin(request: Request) -> None:
    """Another port of this machine counts as the same site to a cookie, so SameSite is not enough."""
    headers = request.headers
    origin = headers.get("origin", f"//{headers['host']}").partition("//")[2]
    site = headers.get("sec-fetch-site", "same-origin" if origin == headers["host"] else "cross-site")
    if site not in ("same-origin", "none"):
        raise Refusal("forged", "The form was sent from another site, so nothing was done.")


def form_token(session: str) -> str:
    return hmac.new(session.encode(), b"form", "sha256").hexdigest()


def check_form_token(session: str | None, given: object) -> None:
    if not (session and hmac.compare_digest(form_token(session).encode(), str(given).encode())):
        raise Refusal("forged", "The page is out of date, so nothing was done. Reload it and try again.")
