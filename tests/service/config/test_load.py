import pytest

from models.errors import SetupError
from service import state
from service.config.load import load_config
from service.config.mqtt import MqttConfig


def load(tmp_path, content):
    path = tmp_path / "gatelight.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


def test_a_file_from_notepad_is_read(tmp_path):
    config = load(tmp_path, '\ufeff[site]\r\ntimezone = "europe/berlin"\r\n\r\n[door]\r\nrelease_s = 3\r\n')
    assert (config.site.timezone, config.door.release_s) == ("Europe/Berlin", 3)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("[door]\nrelease = 3", r"door.release is not a known key \(did you mean release_s\?\)"),
        ("[Door]\nrelease_s = 3", r"did you mean door\?"),
        ("release_s = 3", "in its own table"),
        ("[door]\nrelease_s = 500", "door.release_s: .* 30"),
        ("[door]\nrelease_s = nan", "door.release_s"),
        ("[door]\nlog_only = True", "line 2"),
        ('[site]\nterminal = "A/B#+"', "MQTT topics"),
        ('[site]\ntimezone = "Mars"', "not a time zone"),
        ('[mqtt]\nhost = "broker:1883"', "give the port as port"),
        ("[door]".encode("utf-16"), "not UTF-8"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, said):
    with pytest.raises(SetupError, match=said):
        load(tmp_path, content)


def test_plain_text_is_the_default_only_on_loopback():
    assert MqttConfig(host="127.0.0.1").address == ("127.0.0.1", 1883)
    assert MqttConfig(host="broker.example").address == ("broker.example", 8883)
    assert MqttConfig(host="broker.example", port=1883).uses_tls


def test_a_bad_or_missing_config_exits_with_two(gatelight, tmp_path):
    assert "No such file" in gatelight("people", "list", "--config", tmp_path / "absent.toml", code=2).err
    gatelight.configure("colour = 1")
    assert gatelight.json("people", "list", code=2)[0]["reason"] == "bad_config"


def test_the_installed_services_state_comes_before_the_users(tmp_path, monkeypatch):
    monkeypatch.delenv("GATELIGHT_STATE")
    monkeypatch.setattr(state, "SERVICE_FOLDER", tmp_path / "service")
    assert state.state_folder() != tmp_path / "service"
    (tmp_path / "service").mkdir()
    assert state.state_folder() == tmp_path / "service"


@pytest.mark.parametrize("part", ["screen", "camera"])
def test_a_door_that_wants_a_face_must_be_able_to_see_one(part, tmp_path):
    (tmp_path / "c.toml").write_text(f'door.mode = "card+face"\n{part}.driver = "none"')
    with pytest.raises(SetupError, match="needs a screen and a camera"):
        load_config(tmp_path / "c.toml")


def test_the_defaults_which_skip_validation_would_pass_it(tmp_path):
    defaults = load_config(tmp_path / "absent.toml")
    assert type(defaults).model_validate(defaults.model_dump(exclude_none=True)) == defaults
