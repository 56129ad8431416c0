import tomllib

import pytest

from device.kiosk.wording import ENGLISH
from models.errors import SetupError
from service.config.kiosk import KioskConfig
from service.config.wording import load_wording


def load(folder, text):
    (folder / "words.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    return load_wording(KioskConfig(wording_file="words.toml"), folder)


def test_a_translation_replaces_only_what_it_names(tmp_path):
    wording = load(tmp_path, '[result]\ngranted = "환영합니다"\n')
    assert wording == {**ENGLISH, "result": {**ENGLISH["result"], "granted": "환영합니다"}}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[hint]\nclozer = "Näher"', r"hint\.clozer is not a known key.*closer"),
        ('[hints]\ncloser = "Näher"', "hints is not a known key"),
        ('[button]\nagree = " "', "button.agree: it is empty"),
        ('[clock]\nweekdays = "Mo, Di"', "needs 7 names"),
        ('[clock]\ntime = "{hour.__class__}"', "not a known placeholder; use hour"),
        ('[result]\ngranted = "Hallo {name}"', "{name} is not a known placeholder"),
        ('[page]\nlanguage = "Deutsch"', "language tag"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(SetupError, match=named):
        load(tmp_path, text)


def test_the_printed_table_loads_back(gatelight, tmp_path):
    printed = gatelight("wording").out
    assert tomllib.loads(printed) == ENGLISH == load(tmp_path, printed)
