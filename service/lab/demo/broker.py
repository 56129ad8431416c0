"""A broker inside this process, and a link to a broker that can be cut."""

import asyncio
import logging
import socket
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

LOOPBACK = "127.0.0.1"

Result = TypeVar("Result")


def free_port(wanted: int = 0) -> int:
    """On loopback: the one wanted if it is free, else any."""
    try:
        probe = socket.create_server((LOOPBACK, wanted))
    except OSError:
        probe = socket.create_server((LOOPBACK, 0))
    with probe:
        return int(probe.getsockname()[1])


class Network:
    """One event loop on a thread, which serves brokers and cables."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda *_: None)  # Connections that break are part of the show.
        threading.Thread(target=self._loop.run_forever, name="network", daemon=True).start()

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(15)


@contextmanager
def embedded_broker(network: Network) -> Iterator[tuple[str, int]]:
    from amqtt.broker import Broker

    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    port = free_port()

    async def start() -> Broker:
        anonymous = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
        broker = Broker(
            {"listeners": {"default": {"type": "tcp", "bind": f"{LOOPBACK}:{port}"}}, "plugins": anonymous}
        )
        await broker.start()
        return broker

    broker = network.run(start())
    try:
        yield LOOPBACK, port
    finally:
        network.run(broker.shutdown())


class Cable:
    """Carries connections from a loopback port to a broker, so that any broker can be taken away."""

    def __init__(self, network: Network, broker: tuple[str, int]) -> None:
        self._network, self._broker = network, broker
        self._ends: set[asyncio.StreamWriter] = set()
        self._whole = True
        self._server = network.run(asyncio.start_server(self._carry, LOOPBACK, 0))
        self.port: int = self._server.sockets[0].getsockname()[1]

    def cut(self) -> None:
        async def drop_all() -> None:
            self._whole = False
            for end in self._ends:
                end.transport.abort()

        self._network.run(drop_all())

    def mend(self) -> None:
        self._whole = True

    async def _carry(self, near_in: asyncio.StreamReader, near_out: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            if self._whole:
                far_in, far_out = await asyncio.open_connection(*self._broker)
                await asyncio.gather(self._copy(near_in, far_out), self._copy(far_in, near_out))
        near_out.close()

    async def _copy(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        self._ends.add(sink)
        with suppress(OSError):
            while data := await source.read(65536):
                sink.write(data)
                await sink.drain()
        self._ends.discard(sink)
        sink.close()
