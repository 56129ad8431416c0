"""What a request must show, and where the console listens."""

import http.client
import re
import shutil
import socket
import ssl
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from models.errors import SetupError
from service.config.console import ConsoleConfig
from service.console import main, passes
from service.console.listener import listen
from service.hub import certificates
from tests.service.console.served import PASSWORD, Browser, add_accounts, served


def test_a_form_needs_its_token_and_its_own_origin(console):
    browser, lockdown = console.browser("guard"), {"active": "true"}
    own = lockdown | {"csrf": browser.form_token()}
    for data, headers in [
        (lockdown, {}),
        (lockdown | {"csrf": console.browser("guard").form_token()}, {}),
        (lockdown | {"csrf": "é"}, {}),
        (own, {"Origin": "http://127.0.0.1:1"}),
        (own, {"Origin": "null"}),
        (own, {"Sec-Fetch-Site": "same-site"}),
    ]:
        assert browser.post("/doors/lockdown", data=data, headers=headers).status_code == 403
    assert browser.get("/doors/lockdown", params=own).status_code == 405
    assert not console.site.directory.in_lockdown()
    done = browser.post("/doors/lockdown", data=own, headers={"Referer": f"{console.url}/doors?q=a"})
    assert done.headers["location"] == "/doors?q=a" and console.site.directory.in_lockdown()
    assert (
        console.browser().post("/session/start", data={"name": "admin", "password": PASSWORD}).status_code
        == 403
    )


def test_foreign_names_and_foreign_destinations_are_refused(console):
    browser = console.browser("guard")
    for host in ("rebound.example", "127.0.0.1.example", "localhost@example", "localhost/x"):
        assert browser.get("/doors", headers={"Host": host}).json()["reason"] == "wrong_host"
    for host in ("localhost:9", "[::1]:9"):
        assert browser.get("/static/base.css", headers={"Host": host}).status_code == 200
    for wanted in ("//example.org", "https://example.org", "/\\example.org", "/a\nb"):
        assert browser.get("/sign-in", params={"next": wanted}).headers["location"] == "/"
    assert (
        console.browser().get("/person?id=A%2FB").headers["location"]
        == "/sign-in?next=%2Fperson%3Fid%3DA%252FB"
    )


def test_size_and_role_are_checked_before_any_body_is_sent(console):
    admin, guard = console.program().token, console.program("guard").token
    for path, token, header, status in [
        ("/session/start", "", ("Content-Length", 100_000), 413),
        ("/api/people/add", admin, ("Content-Length", 100_000), 413),
        ("/api/person/photos", admin, ("Content-Length", 61_000_000), 413),
        ("/api/people/add", admin, ("Transfer-Encoding", "chunked"), 411),
        ("/api/people/import", guard, ("Content-Length", 5_000_000), 403),
        ("/api/people/import", "", ("Content-Length", 5_000_000), 401),
    ]:
        connection = http.client.HTTPConnection(console.url.removeprefix("http://"), timeout=20)
        connection.putrequest("POST", path)
        connection.putheader("Authorization", f"Bearer {token}")
        connection.putheader(*header)
        connection.endheaders()
        assert connection.getresponse().status == status
        connection.close()


def test_an_upload_cannot_fill_the_journals_disk(console, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=503_000_000))
    admin = console.program()
    large, small = (
        admin.post("/punches/import", files={"file": ("clock.csv", b"person,time,direction\n" + b" " * size)})
        for size in (2_000_000, 1000)
    )
    assert (large.json()["reason"], small.status_code) == ("disk_full", 200)


def test_bad_input_gets_a_message_and_never_a_fault(console):
    admin = console.program()
    for body in (
        b"{",
        b"[]",
        b"\xff",
        b'{"id": "\\ud800"}',
        b'{"id": 7}',
        b"[" * 50_000,
        b'{"id": "a\\u0000"}',
    ):
        assert admin.post("/people/add", content=body).status_code == 422
    garbled = admin.post(
        "/people/import", content=b"x", headers={"Content-Type": "multipart/form-data; boundary=a"}
    )
    assert garbled.status_code == 400
    for address in (
        *("/people?offset=-1", f"/people?offset={10**30}", "/people?qq=misspelt", "/events?since=yesterday"),
        *(
            "/events?before=x",
            "/events?kind=odd",
            "/traffic?days=9999",
            "/timesheets?first=1971-01-01&last=9000-01-01",
        ),
    ):
        assert admin.get(address).status_code == 422, address
    for address in (
        "/events?since=1971-01-01&until=9000-12-31",
        "/timesheets?first=9000-12-01",
        "/traffic?last=1971-01-01",
    ):
        admin.read(
            address.partition("?")[0],
            **dict(pair.split("=") for pair in address.partition("?")[2].split("&")),
        )
    assert admin.get("/person?id=nobody").json() == {
        "reason": "no_such_person",
        "error": "No one has the ID nobody.",
    }
    assert "nothing at this address" in console.browser("guard").get("/nowhere").text


def test_openapi_describes_every_operation_and_its_inputs(console):
    paths = console.program("guard").read("/openapi.json")["paths"]
    assert all(
        about["description"] and about["x-roles"] for path in paths.values() for about in path.values()
    )
    unlock = paths["/api/doors/unlock"]["post"]
    assert unlock["requestBody"]["content"]["application/json"]["schema"]["required"] == ["door"]
    assert all(one["responses"]["200"]["content"] for methods in paths.values() for one in methods.values())
    described = console.program().read("/openapi.json")
    named = set(re.findall(r"'.ref': '(?:#/components/schemas/)?([^']+)", str(described)))
    assert "PersonDone" in named and named == described["components"]["schemas"].keys()


def test_off_loopback_it_refuses_to_start_without_tls(tmp_path):
    with pytest.raises(SetupError, match=r"console\.certificate"):
        listen(ConsoleConfig(host="0.0.0.0"), tmp_path)
    with pytest.raises(SetupError, match=r"missing\.crt"):
        listen(ConsoleConfig(host="0.0.0.0", certificate="missing.crt"), tmp_path)


def test_behind_a_proxy_its_name_is_taken_and_callers_are_told_apart(hub):
    add_accounts(hub)
    headers = {"Host": "doors.example", "X-Forwarded-For": "192.0.2.7"}
    with served(hub, proxy_hosts=["doors.example"]) as url, Browser(url, headers=headers) as browser:
        cookie = (page := browser.get("/sign-in")).headers["set-cookie"]
        assert "Secure" in cookie
        browser.headers["Cookie"] = cookie.partition(";")[0]  # The proxy's side is not TLS.
        assert page.status_code == browser.sign_in("admin").status_code == 200
    assert [session.label for session in passes.in_force(hub)] == ["192.0.2.7"]


def test_with_a_certificate_it_serves_tls_and_secure_cookies(hub):
    authority, key = certificates.Authority(hub.state.hub_folder), certificates.new_key()
    issued = authority.issue("console", key.public_key(), 7, datetime.now(UTC), ["127.0.0.1"])
    (hub.state.folder / "console.pem").write_text(issued + certificates.key_pem(key))
    add_accounts(hub)
    trust = ssl.create_default_context(cadata=authority.pem)
    with served(hub, certificate="console.pem") as url, Browser(url, verify=trust) as browser:
        cookies = browser.sign_in("admin").headers.get_list("set-cookie")
        assert url.startswith("https:") and browser.get("/doors").status_code == 200
    assert len(cookies) == 2
    assert all(part in cookie for cookie in cookies for part in ("__Host-", "Secure", "HttpOnly", "SameSite"))


@pytest.mark.parametrize("sent", [b"", b"GET /sign-in HTTP/1.1\r\nHo"])
def test_a_connection_that_asks_nothing_is_closed(console, monkeypatch, sent):
    monkeypatch.setattr(main, "SILENCE_S", 0.2)
    with socket.create_connection(("127.0.0.1", int(console.url.rpartition(":")[2])), 30) as silent:
        silent.sendall(sent)
        assert silent.recv(1) == b""
