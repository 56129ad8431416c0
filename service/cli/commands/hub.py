"""`gatelight hub`."""

from typing import Annotated

import typer

from service.cli.app import command, group
from service.cli.context import Context

hub = group("hub", "Make and run the hub of a fleet.")


@command("init", hub)
def init(
    context: Context,
    hosts: Annotated[
        list[str] | None,
        typer.Option(
            "--host",
            metavar="NAME",
            help="By which doors reach this machine. Without one, only this machine can connect.",
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The broker's; 8883 at first.")] = None,
) -> None:
    """Make the hub's keys, its certificates and a Mosquitto config. Run it again to change the address."""
    from service.config.mqtt import is_loopback
    from service.hub import broker
    from service.hub.setup import init_hub

    site = context.site
    new = init_hub(site, hosts or (), port)
    settings, conf = site.config.hub, str(broker.config_file(site))
    record = {
        "state": str(site.state.folder),
        "new": new,
        "hosts": settings.hosts,
        "port": settings.port,
        "mosquitto_config": conf,
    }
    made = "The hub is ready in" if new else "The hub keeps its keys in"
    context.result(
        record, f"{made} {site.state.folder}. Doors connect to {settings.hosts[0]}:{settings.port} with TLS."
    )
    if all(map(is_loopback, settings.hosts)):
        context.note("For doors on other machines, run this again with --host NAME.")
    context.note("Next: `gatelight hub run`, and `gatelight fleet add NAME` for each door.")


@command("run", hub)
def run(
    context: Context,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="The web console's address; 127.0.0.1:8420 at first."),
    ] = None,
) -> None:
    """Run the hub, its broker and its web console, until it is stopped."""
    from service.cli.address import host_and_port
    from service.console.keeper import beside_hub
    from service.hub.daemon import run_hub
    from service.hub.keys import require_hub
    from service.terminal.log import start_logging

    start_logging()
    folder = str(context.state.folder)
    require_hub(context.site)
    address = None if listen is None else host_and_port(listen, context.config.console.port)
    with beside_hub(context.site, address) as url:

        def announce(obstacle: str | None) -> None:
            record = {"running": True, "state": folder, "console": url, "broker_fault": obstacle}
            text = f"The hub in {folder} " + ("is waiting for its broker." if obstacle else "is running.")
            context.result(record, text + (f" Its console is at {url}" if url else ""))

        run_hub(context.site, announce)


@command("metrics", hub)
def metrics(context: Context) -> None:
    """Print the doors' health for Prometheus. The running hub serves the same on hub.metrics_port."""
    from service.hub.metrics import render

    text = render(context.site)
    context.result({"metrics": text}, text.rstrip("\n"))
