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

    modules_seen = 0

    def spare_imports(*_: object) -> None:
        """Modules last for ever, and searching them for garbage would add a third to a short command."""
        nonlocal modules_seen
        if len(sys.modules) != modules_seen:
            modules_seen = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(spare_imports)
    atexit.register(gc.freeze)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # or it searches every installed package
    # OpenBLAS's idle threads spin for 2^28 cycles by default, on loading and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every locale can spell every name.
        sys.stdout.reconfigure(errors="backslashreplace")


def _run() -> None:
    import sys

    from service.cli.app import app, load_commands

    load_commands(*sys.argv[1:2])
    app(prog_name="gatelight")
