"""`gatelight software`: the part of an update from the hub that needs root."""

from models.errors import Refusal
from service.cli.app import command, group
from service.cli.context import Context

software = group("software", "On a fleet door, as root: take new software from the hub.")


@command("allow", software)
def allow(context: Context) -> None:
    """Let the hub that this door has joined install software on it. That gives the hub root here."""
    from service.config.load import load_config
    from service.fleet import software_installer
    from service.mqtt.topics import topic
    from service.state import State, state_folder

    folder = state_folder()  # Only read, so it need not be ours.
    state = State(folder, folder / "gatelight.toml")
    names = load_config(state.config_file).site
    software_installer.allow(state, topic(names.name, names.terminal, "command"))
    context.result({"allowed": True}, f"{names.terminal} now takes software that its hub has signed.")


@command("apply", software)
def apply(context: Context) -> None:
    """Check and install what the door has fetched, or go back. gatelight-software.service runs this."""
    from service.fleet import software_installer
    from service.state import state_folder

    outcome = software_installer.apply_request(state_folder())
    if outcome and outcome.state == "failed":
        raise Refusal("install_failed", outcome.message)
    state = outcome.state if outcome else "nothing to do"
    context.result({"state": state}, f"{state.capitalize()}.")
