"""`gatelight wording`"""

import json

from service.cli.app import command
from service.cli.context import Context


@command("wording")
def wording(context: Context) -> None:
    """Print the screen's wording as a TOML file to translate.

    Save it beside the config and name it as wording_file under [kiosk]. This command then checks it.
    """
    from service.config.wording import load_wording

    for table, texts in load_wording(context.config.kiosk, context.state.config_file.parent).items():
        lines = "".join(f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in texts.items())
        context.result({"table": table, "texts": texts}, f"[{table}]\n{lines}")
