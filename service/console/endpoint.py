"""Serves one operation, to a browser or to a program. Every request of the console goes through here."""

import logging
import secrets
from contextlib import closing
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, StreamingResponse
from pydantic_core import to_json

from models.errors import GatelightError, Refusal
from service.console import gate, inputs, passes
from service.console.operation import Answer, Call, Download, Operation, Shared, own_page, url
from service.console.pages import Pages
from service.console.wording import reworded
from service.site import Site

SIGN_IN = "/sign-in"
_STATUSES = {
    "bad_request": 400,
    "signed_out": 401,
    "forbidden": 403,
    "forged": 403,
    "wrong_password": 403,
    "wrong_method": 405,
    "changed_meanwhile": 409,
    "length_required": 411,
    "too_large": 413,
    "slowed": 429,
    "internal_error": 500,
}

log = logging.getLogger(__name__)


class Endpoints:
    def __init__(self, site: Site, shared: Shared) -> None:
        self._site, self._shared, self._pages = site, shared, Pages()

    async def serve(self, request: Request, operation: Operation, as_api: bool) -> Response:
        names = self._cookie_names(request)
        cookies = {kind: request.cookies[name] for kind, name in names.items() if name in request.cookies}
        address = request.client.host if request.client else "unknown"
        with closing(Site(self._site.state, self._site.config)) as site:
            call = Call(site, self._shared, None, address, dict(cookies))
            try:
                response = await self._answer(request, operation, as_api, call)
            except Exception as error:
                response = await run_in_threadpool(self._failure, request, as_api, call, error)
            finally:
                await request.close()
        for kind, secret in call.cookies.items() - cookies.items():
            age_s = passes.BROWSER_S if kind == "browser" else None if secret else 0
            secure = request.scope["secure"]
            response.set_cookie(names[kind], secret, age_s, secure=secure, httponly=True, samesite="lax")
        return response

    async def _answer(self, request: Request, operation: Operation, as_api: bool, call: Call) -> Response:
        await run_in_threadpool(_admit, request, operation, as_api, call)
        given: Any = request.query_params
        if operation.method == "POST":
            gate.check_size(request, operation)
            gate.check_room(request, call.site.state.folder)
            if not as_api:
                gate.check_origin(request)
            given = await inputs.read_body(request, operation, as_api)
            if not as_api:
                gate.check_form_token(call.cookies.get("session"), given.get(inputs.FORM_TOKEN))
            if operation.takes_files:  # An upload can outlast the right to make it.
                await run_in_threadpool(_admit, request, operation, as_api, call)
        arguments = inputs.arguments(operation, given, strict=as_api)
        return await run_in_threadpool(self._perform, request, operation, as_api, call, arguments)

    def _perform(
        self, request: Request, operation: Operation, as_api: bool, call: Call, arguments: dict[str, Any]
    ) -> Response:
        answer = operation.run(call, **arguments)
        if isinstance(answer, Download):
            return _download(answer)
        if operation.method == "POST" and not as_api:
            return _onward(request, operation, call, answer)
        if as_api or operation.page is None:
            return Response(to_json(answer), media_type="application/json")
        if "location" in answer:
            return RedirectResponse(answer["location"], 303)
        call.cookies.setdefault("session", secrets.token_urlsafe(32))  # The sign-in form needs a token too.
        shows_result = call.holder and not _by_script(request)
        result = call.shared.results.pop(call.who.number, None) if shows_result else None
        return HTMLResponse(
            self._pages.render(operation.page, call, operation.path, arguments, answer, result)
        )

    def _failure(self, request: Request, as_api: bool, call: Call, error: Exception) -> Response:
        if not isinstance(error, GatelightError):
            log.error("%s failed", request.scope["path"], exc_info=error)
            error = GatelightError(
                "internal_error", "The console failed. Its log says why; please report it."
            )
        usual = 404 if error.reason.startswith("no_such_") else 422 if isinstance(error, Refusal) else 503
        status, message = _STATUSES.get(error.reason, usual), reworded(error.reason, error.message)
        if as_api or _by_script(request):
            challenge = {"WWW-Authenticate": "Bearer"} if as_api and status == 401 else None
            return JSONResponse({"reason": error.reason, "error": message}, status, challenge)
        if status == 401:
            wanted = f"{request.scope['path']}?{request.url.query}".rstrip("?")
            return RedirectResponse(url(SIGN_IN, next=(request.method == "GET" and wanted) or None), 303)
        problem = {"status": status, "reason": error.reason, "message": message, "back": _back(request)}
        return HTMLResponse(self._pages.render("error.html", call, "", {}, problem, None), status)

    def _cookie_names(self, request: Request) -> dict[str, str]:
        """With the port, as a browser keeps the cookies of two consoles on one machine together."""
        prefix, port = "__Host-" if request.scope["secure"] else "", self._site.config.console.port
        return {kind: f"{prefix}gatelight-{kind}-{port}" for kind in ("session", "browser")}


def _admit(request: Request, operation: Operation, as_api: bool, call: Call) -> None:
    """The API takes only tokens, so that no cookie can be made to call it."""
    if as_api:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        call.holder = passes.holder(call.site, "token", secret.strip() if scheme.lower() == "bearer" else "")
    else:
        call.holder = passes.holder(call.site, "session", call.cookies.get("session", ""))
    if call.holder is None:
        if None in operation.roles:
            return
        if as_api:
            raise Refusal("signed_out", "Send a token that is in force, as `Authorization: Bearer TOKEN`.")
        raise Refusal("signed_out", "You are signed out, so nothing was done. Reload the page to sign in.")
    if call.holder.role not in operation.roles:
        raise Refusal("forbidden", f"This is not open to the {call.holder.role} role. Ask an administrator.")
    call.site.actor = call.holder.account
    if operation.is_use:
        passes.note_use(call.site, call.holder)


def _by_script(request: Request) -> bool:
    return "x-console" in request.headers


def _onward(request: Request, operation: Operation, call: Call, answer: Answer) -> Response:
    if call.holder and passes.holder(call.site, "session", call.cookies["session"]):
        call.shared.results[call.holder.number] = answer
    location = operation.then(answer) if operation.then else None
    if _by_script(request):
        return JSONResponse({"location": location})
    return RedirectResponse(location or _back(request), 303)


def _back(request: Request) -> str:
    return own_page(request.headers.get("referer", "").partition(request.headers["host"])[2])


def _download(download: Download) -> Response:
    headers = {}
    if download.name:
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"
    if isinstance(download.content, bytes):
        return Response(download.content, 200, headers, download.media_type)
    return StreamingResponse(download.content, 200, headers, download.media_type)
