"""The entry point. It imports inside functions, so that a Ctrl-C during the imports is caught."""

INTERRUPTED = 130


def main() -> None:
    try:
        _tune_interpreter()
        _run()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None


def _tune_interpreter() -> None:
    import atexit
    import gc
    import io
    import os
    import sys

    # Imports make many objects and little garbage; looking for it would add a third to a short command.
    gc.set_threshold(30_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it searches every installed package
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every locale can spell every name.
        sys.stdout.reconfigure(errors="backslashreplace")


def _run() -> None:
    import sys

    from service.cli.app import app, load_commands

    load_commands(*sys.argv[1:2])
    app(prog_name="gatelight")
