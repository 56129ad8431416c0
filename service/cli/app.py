"""The command tree, and the options that every command takes."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from service.cli import commands
from service.cli.context import Context

app = typer.Typer(
    help="An open face terminal for doors that brings its own light.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gatelight {version('gatelight')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def group(name: str, summary: str) -> typer.Typer:
    branch = typer.Typer(help=summary, no_args_is_help=True, rich_markup_mode=None)
    app.add_typer(branch, name=name)
    return branch


calibrate = group("calibrate", "Measure the screen, a matcher or the range finder.")
evaluate = group("evaluate", "Measure accuracy on a data set or on the bench.")

_JSON = Annotated[
    bool, typer.Option("--json", help="Write JSON Lines, and nothing else, to standard output.")
]
_CONFIG = Annotated[Path | None, typer.Option("--config", help="Use this config file.", metavar="FILE")]
_COMMON = [
    inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_JSON),
    inspect.Parameter("config_file", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_CONFIG),
]

Handler = Callable[..., None]


def command(name: str, parent: typer.Typer = app) -> Callable[[Handler], Handler]:
    """Register a function whose first parameter is the `Context`; the rest are Typer's."""

    def register(handler: Handler) -> Handler:
        def run(*, as_json: bool, config_file: Path | None, **options: Any) -> None:
            context = Context(as_json, config_file)
            with context.reporting_errors():
                handler(context, **options)
            raise typer.Exit(context.exit_code)

        parameters = [*list(inspect.signature(handler).parameters.values())[1:], *_COMMON]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        parent.command(name, help=inspect.getdoc(handler))(run)
        return handler

    return register


def load_commands(wanted: str = "") -> None:
    """Fill the tree. If `wanted` is a command or a group, keep only that: Typer builds all that it holds."""
    modules = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for module in sorted(modules, key=lambda name: name != wanted):
        importlib.import_module(f"{commands.__name__}.{module}")
        if named := [each for each in app.registered_commands if each.name == wanted]:
            app.registered_commands, app.registered_groups = named, []
            return
    if groups := [each for each in app.registered_groups if each.name == wanted]:
        app.registered_commands, app.registered_groups = [], groups
