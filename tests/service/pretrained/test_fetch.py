import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from models.errors import SetupError
from service.pretrained import download, fetch, folder
from service.pretrained.catalogue import CATALOGUE, DETECTOR, MESH, SFACE
from service.pretrained.fetch import Download, prepare
from service.pretrained.folder import ModelsFolder
from service.pretrained.load import load_networks
from tests.command_line import Gatelight
from tests.fill_models import without_sface

FILLED = Path(os.environ["GATELIGHT_MODELS"])


class Hub(BaseHTTPRequestHandler):
    """Redirects to its storage, as Hugging Face does."""

    def do_GET(self):
        server = self.server
        if self.path == f"/{SFACE.origin}/resolve/main/{SFACE.file_name}":
            server.requests += 1
            self.send_response(302)
            self.send_header("Location", "/storage")
            self.end_headers()
        elif server.fault == "silent":
            server.finished.wait()
        elif server.fault == "forbidden" or self.path != "/storage":
            self.send_error(403)
        else:
            content = (
                b"<html>Sign in</html>"
                if server.fault == "portal"
                else (FILLED / SFACE.file_name).read_bytes()
            )
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:1000] if server.fault in ("cut", "stalled") else content)
            if server.fault == "stalled":
                server.finished.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fault, server.requests, server.finished = None, 0, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.finished.set()
        server.shutdown()


@pytest.fixture
def models(tmp_path, monkeypatch):
    """A folder with everything but SFace; the default folder is a scratch one too."""
    without_sface(tmp_path / "models")
    monkeypatch.setenv("GATELIGHT_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(fetch, "default_folder", lambda: tmp_path / "default")
    return tmp_path / "models"


@pytest.fixture
def exports(monkeypatch):
    """Lists what is exported, and skips the work."""
    done = []
    monkeypatch.setattr(fetch, "_export", lambda file, _: done.append(file) or b"export")
    return done


def test_the_command_fills_an_empty_folder(hub, tmp_path, state_folder):
    with zipfile.ZipFile(tmp_path / "mediapipe-0.10.18-cp311-cp311-manylinux2014_x86_64.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.18.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.18\n",
        )
        wheel.writestr("mediapipe-0.10.18.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for file in (DETECTOR, MESH):
            wheel.write(FILLED / file.file_name, f"mediapipe/modules/{file.file_name}")
    sources = {
        "HF_ENDPOINT": hub.url,
        "HF_HUB_OFFLINE": "0",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path),
    }
    gatelight = Gatelight(state_folder, GATELIGHT_MODELS=str(tmp_path / "new" / "models"), **sources)
    for _ in range(2):
        records = gatelight.json("models", "fetch")
        assert [(record["model"], record["ready"]) for record in records] == [
            (file.name, True) for file in CATALOGUE
        ]
    assert hub.requests == 1
    assert len(list((tmp_path / "new" / "models").iterdir())) == 6


def test_the_command_names_what_it_could_not_get(hub, models, state_folder):
    hub.fault = "forbidden"
    gatelight = Gatelight(state_folder, HF_ENDPOINT=hub.url, HF_HUB_OFFLINE="0")
    *ready, missing = gatelight.json("models", "fetch", code=2)
    assert all(record["ready"] for record in ready)
    assert (missing["model"], missing["ready"], missing["reason"]) == ("sface", False, "model_missing")


@pytest.mark.parametrize(
    "fault, cause",
    [
        ("forbidden", "403"),
        ("portal", "SHA-256"),
        ("cut", "closed"),
        ("silent", "no answer"),
        ("stalled", "no answer"),
    ],
)
def test_a_failed_download_leaves_a_working_finder_and_a_remedy(hub, models, monkeypatch, fault, cause):
    hub.fault = fault
    monkeypatch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 3600)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 3600)
    if cause == "no answer":
        monkeypatch.setattr(download, "SILENCE_S", 0.3)
    networks = load_networks()
    assert networks.embedder is None
    assert cause in networks.warning
    assert "gatelight models fetch" in networks.warning
    assert not (models / SFACE.file_name).exists()


def test_an_endless_answer_is_cut_short(hub, models, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", (FILLED / SFACE.file_name).stat().st_size - 1)
    assert "far more" in load_networks().warning


def test_a_failure_is_remembered_for_an_hour_except_by_the_command(hub, models, exports):
    hub.fault = "forbidden"
    assert load_networks().warning == load_networks().warning
    assert hub.requests == 1
    os.utime(models / "sface.failed", (0, time.time() - 3700))
    load_networks()
    assert hub.requests == 2
    hub.fault = None
    assert prepare(SFACE, models, Download.ALWAYS).exists()
    assert not (models / "sface.failed").exists()


def test_the_daemon_never_downloads(hub, models):
    assert load_networks(fetch=False).embedder is None
    assert hub.requests == 0
    shutil.rmtree(models)
    with pytest.raises(SetupError, match="gatelight models fetch"):
        load_networks(fetch=False)


def test_concurrent_fetches_share_one_download_and_one_export(hub, models, exports):
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(lambda _: prepare(SFACE, models, Download.ALWAYS), range(4)))
    assert (hub.requests, exports, path.read_bytes()) == (1, [SFACE], b"export")


def test_a_damaged_published_file_is_named_and_fetched_again(hub, models, exports):
    (models / SFACE.file_name).write_bytes(b"half a copy")
    assert "damaged" in load_networks(fetch=False).warning
    prepare(SFACE, models, Download.UNLESS_IT_JUST_FAILED)
    assert ModelsFolder(models).original(SFACE)


def test_exports_are_redone_for_damage_a_new_exporter_or_another_processor(models, exports, monkeypatch):
    path = prepare(MESH, models, Download.NEVER)
    assert exports == []
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    prepare(MESH, models, Download.NEVER)
    monkeypatch.setattr(folder, "EXPORT_VERSION", folder.EXPORT_VERSION + 1)
    newest = prepare(MESH, models, Download.NEVER)
    assert list(models.glob(f"mesh.{folder.machine_tag()}.*")) == [newest]
    monkeypatch.setattr(folder, "machine_tag", lambda: "other")
    prepare(MESH, models, Download.NEVER)
    assert exports == [MESH] * 3


@pytest.mark.parametrize("default_is_writable", [True, False])
def test_a_read_only_copy_of_the_published_files_is_enough(hub, models, monkeypatch, default_is_writable):
    for export in models.glob("*.onnx"):
        export.unlink()
    before = set(models.iterdir())
    access, default = os.access, fetch.default_folder()
    read_only = [models] if default_is_writable else [models, default]
    # Permissions would not stop root.
    monkeypatch.setattr(os, "access", lambda path, mode: path not in read_only and access(path, mode))
    assert "may not write" in load_networks().warning
    assert (set(models.iterdir()), hub.requests) == (before, 0)
    assert len(list(default.iterdir())) == (2 if default_is_writable else 0)


def test_loading_imports_no_exporter_or_downloader(networks):
    code = "import sys, service.pretrained.load as m; assert m.load_networks().embedder; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"onnx", "tflite", "huggingface_hub", "scipy"} & set(modules)


def test_the_runtime_keeps_no_telemetry(tmp_path):
    """With it on, a device ID and a queue of reports appear in the user's cache."""
    (home := tmp_path / "home").mkdir()
    code = "import service.pretrained.load as m; assert m.load_networks().embedder"
    environment = {"HOME": str(home), "GATELIGHT_MODELS": str(FILLED)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert list(home.iterdir()) == []
