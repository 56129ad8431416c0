"""The entry point of the console's process."""

import asyncio
import gc
import logging
import os
import socket
import tempfile
from multiprocessing.reduction import recv_handle

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from service.console.app import make_app
from service.console.listener import tls_context
from service.site import Site
from service.terminal.child import join_parent
from service.terminal.log import start_logging

MOST_CONNECTIONS = 500
SILENCE_S = 30.0


class _Connection(H11Protocol):
    """Uvicorn waits for a request's headers for ever, so silent connections would use up all there are."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(SILENCE_S, self._end_if_silent, self.cycle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def _end_if_silent(self, last_request: object) -> None:
        is_busy = self.cycle is not None and not self.cycle.response_complete
        if self.cycle is last_request and not is_busy:
            self.transport.close()
        else:
            self._watch = self.loop.call_later(SILENCE_S, self._end_if_silent, self.cycle)


def make_server(site: Site) -> uvicorn.Server:
    settings = site.config.console
    tls = tls_context(settings, site.state.config_file.parent)
    config = uvicorn.Config(
        make_app(site),
        http=_Connection,
        ws="none",
        loop="asyncio",
        lifespan="off",
        log_config=None,
        access_log=False,  # Addresses hold people's IDs.
        server_header=False,
        proxy_headers=bool(settings.proxy_hosts),
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=1,
        ssl_context_factory=(lambda *_: tls) if tls else None,
    )
    return uvicorn.Server(config)


def main() -> None:
    connection, site = join_parent()
    listener = socket.socket(fileno=recv_handle(connection))
    # Large uploads wait in unnamed temporary files. They show faces, so they stay with the rest of the state.
    tempfile.tempdir = str(site.state.run_folder)
    start_logging()
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    if site.directory.role == "lone":
        os.nice(10)
    server = make_server(site)
    gc.freeze()  # Or a full collection would now and then walk all of it in the middle of a page.
    server.run([listener])


if __name__ == "__main__":
    main()
