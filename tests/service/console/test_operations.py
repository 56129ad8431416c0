import csv
import html
import io
import re
import time
import zipfile
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from device.events import ClockEvent, DecisionEvent, DoorEvent
from models.matching import papers
from models.matching.template import Template
from models.shape import range_image
from models.shape.relief import STEADY_LANDMARKS, Relief
from service.console import traffic
from service.lab.portraits import NAMES, portrait
from service.people import records
from service.store.templates import Templates
from tests.service.console.served import Browser, Program, add_accounts, happen, open_site, served

AWKWARD = {
    "A/B#+": "김민준",
    "..": "محمد الأحمد",
    "00123": "<script>alert(1)</script>",
    "\"'&?%2F é": "=1+1",
}


def decision(person=None, liveness="live"):
    reason = "granted" if person else "unknown"
    return DecisionEvent(person=person, granted=bool(person), reason=reason, method="face", liveness=liveness)


def rows(response):
    return list(csv.DictReader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig"))))


def jpeg(name=None):
    file = io.BytesIO()
    (Image.fromarray(portrait(name)) if name else Image.new("RGB", (400, 400), "gray")).save(file, "JPEG")
    return file.getvalue()


def finished(program, response):
    report = response.raise_for_status().json()
    while not report["finished"]:
        time.sleep(0.05)
        report = program.read("/import", id=report["id"])
    return report


def test_awkward_ids_and_names_work_in_every_address_page_header_and_export(console):
    browser, admin = console.browser("administrator"), console.program()
    an_hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    for person, name in AWKWARD.items():
        address = browser.send_form("/people/add", id=person, name=name, groups=name).json()["location"]
        happen(console.site, decision(person))
        admin.change("/punches/add", person=person, time=an_hour_ago, direction="in", why=name)
        page = browser.get(address).text
        links = [html.unescape(link) for link in re.findall(r'href="(/\w[^"]*\?[^"]*)"', page)]
        assert len(links) == 4
        for text in (
            page,
            *(browser.get(link).raise_for_status().text for link in links if "export" not in link),
        ):
            assert name in html.unescape(text) and "<script>a" not in text
        export = admin.get("/person/export", params={"id": person})
        assert export.json()["name"] == name
        assert unquote(export.headers["content-disposition"].split("''")[1]) == f"person {person}.json"
    for path in ("/people", "/events", "/audit", "/muster", "/rules"):
        text = browser.get(path).text
        assert "<script>a" not in text and all(name in html.unescape(text) for name in AWKWARD.values())
    for path in ("/events/export", "/muster/download"):
        exported = {row["person"]: row["name"] for row in rows(admin.get(path))}
        assert exported == {person: name.replace("=1", "'=1") for person, name in AWKWARD.items()}


def test_search_ignores_case_and_accents_and_follows_other_processes(console):
    admin = console.program()

    def found(**query):
        return [person["id"] for person in admin.read("/people", **query)["people"]]

    for person, name in {"1": "José Núñez", "2": "ZOË Straße", "3": "김민준", "4": "jose nunez"}.items():
        records.add(console.site, person, name=name)
    assert found(q="nunez JOSE") == ["1", "4"]
    assert found(q="zoe strasse") == ["2"] and found(q="민준") == ["3"] and found(q="%") == []
    assert admin.get("/events", params={"person": "Jose Nunez"}).json()["reason"] == "ambiguous_name"
    records.erase(console.site, "1")
    records.change(console.site, "2", lambda person: person.changed(suspended=True, groups=["Night"]))
    assert found(q="jose") == ["4"] and found(only="suspended") == found(group="NIGHT") == ["2"]


def test_the_muster_is_in_order_of_name_and_keeps_who_is_not_in_the_directory(console):
    admin, an_hour_ago = console.program(), datetime.now(UTC) - timedelta(hours=1)
    for person, name in {"1": "Zoë", "2": "Erased", "3": "émile", "4": "Ann"}.items():
        records.add(console.site, person, name=name)
        admin.change(
            "/punches/add", person=person, time=an_hour_ago.isoformat(), direction="in", why="Forgot"
        )
    records.erase(console.site, "2")
    assert [one["person"] for one in admin.read("/muster")["present"]] == ["4", "3", "1", "2"]


def test_times_are_the_sites_and_a_stale_form_restores_nothing(console):
    admin = console.program()
    added = admin.change("/people/add", id="7", groups=["vault"], valid_until="2030-06-30")
    assert added["valid_until"] == "2030-07-01T00:00+02:00"
    twice = datetime(2030, 10, 27, 1, 30, tzinfo=UTC)  # 02:30 in Berlin, for the second time
    records.change(console.site, "7", lambda person: person.changed(valid_until=twice))
    version = admin.read("/person", id="7")["version"]
    admin.change("/person/change", id="7", groups=[], valid_until="2030-10-27T02:30", version=version)
    assert console.site.directory.person("7").valid_until == twice
    stale = admin.refusal("/person/change", id="7", groups=["vault"], version=version)
    assert stale["reason"] == "changed_meanwhile"
    assert admin.change("/person/change", id="7", valid_until="")["valid_until"] is None


def test_the_feed_pages_through_equal_times_and_every_filter_agrees_with_the_export(console):
    admin, noon = console.program(), datetime(2026, 7, 1, 10, tzinfo=UTC)
    with console.site.journal.database.transaction():
        for number in range(60):
            what = (decision("7"), decision(), DoorEvent(state="opened"))[number % 3]
            happen(console.site, what, noon + timedelta(hours=number // 5 * 2), ("front", "gate")[number % 2])
    for query, count in [
        ({}, 60),
        ({"kind": "denied"}, 20),
        ({"door": "GATE"}, 30),
        ({"person": "7", "door": "front"}, 10),
        ({"until": "2026-07-01"}, 30),
        ({"since": "2026-07-02", "until": "2026-07-02 02:00", "kind": "door"}, 1),
    ]:
        ids, page = [], {"older": ""}
        while page["older"] is not None:
            page = admin.read("/events", **query, limit=17, before=page["older"])
            ids += [event["id"] for event in page["events"]]
        assert len(ids) == len(set(ids)) == count, query
        assert ids == [row["id"] for row in rows(admin.get("/events/export", params=query))]


def test_traffic_is_counted_by_local_days_and_moves_with_a_corrected_clock(console):
    site, admin, midnight = console.site, console.program(), datetime(2026, 3, 28, 23, tzinfo=UTC)
    happen(site, decision("7"), midnight - timedelta(seconds=1))
    happen(site, decision(liveness="unmeasurable"), midnight)
    happen(site, decision("7"), datetime(1971, 1, 1, tzinfo=UTC), trusted=False, boot="b", uptime_s=10)
    happen(site, ClockEvent(step_s=1), midnight + timedelta(hours=5), boot="b", uptime_s=20)
    day = admin.read("/traffic", last="2026-03-29", days=1)
    assert len(day["series"]) == 23  # The clocks went forward.
    assert day["totals"] == {"granted": 1, "denied": 1, "faces": 2, "retries": 1}
    assert (day["doors"][0]["door"], day["doors"][0]["retry_rate"]) == ("front", 0.5)
    assert admin.read("/traffic", last="1971-01-02")["totals"]["granted"] == 0
    for days in (1, 7, 30):
        assert "2 let in" in console.browser("guard").get(f"/traffic?last=2026-03-29&days={days + 1}").text


def test_a_doors_sums_match_a_plain_count(hub):
    times_s = range(10**9, 10**9 + 5 * 86_400, 4001)
    with hub.journal.database.transaction():
        for time_s in times_s:
            happen(hub, decision("7"), datetime.fromtimestamp(time_s, UTC))

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.integers(10**9 // 900 - 50, 10**9 // 900 + 500), st.integers(0, 400))
    def check(first, quarters):
        since_s, until_s = 900 * first, 900 * (first + quarters)
        counted = traffic.at_door(hub.journal.database, "front", since_s, until_s)["granted"]
        assert counted == sum(since_s <= time_s < until_s for time_s in times_s)

    check()


def test_an_offline_door_is_not_said_to_be_unlocked(console):
    assert console.program("guard").refusal("/doors/unlock", door="gate")["reason"] == "offline"


@pytest.mark.usefixtures("networks")
def test_photos_are_enrolled_with_consent_and_refused_with_a_reason(console):
    admin = console.program()
    for person in "78":
        records.add(console.site, person)

    def upload(person, consent=True, **files):
        files = [("photos", (f"{name}.jpg", content)) for name, content in files.items()]
        return admin.post("/person/photos", data={"id": person, "consent": consent}, files=files).json()

    assert upload("7", consent=False, good=jpeg(NAMES[0]))["reason"] == "no_consent"
    refused = upload("7", good=jpeg(NAMES[0]), wall=jpeg(), text=b"hello")["refused"]
    assert [(one["file"], one["reason"]) for one in refused] == [
        ("wall.jpg", "no_face"),
        ("text.jpg", "not_a_picture"),
    ]
    assert console.site.directory.person("7").consent.recorded_by == "admin"
    assert "tick “Twin of" in upload("8", same=jpeg(NAMES[0]))["error"]
    admin.change("/person/consent/withdraw", id="7")
    assert not console.site.directory.has_face("7")
    assert admin.read("/person/consent", id="7")["confirmed"]["front"] is False


@pytest.mark.usefixtures("networks")
def test_a_dry_run_changes_nothing_and_is_applied_once_without_a_second_upload(console):
    admin, site, archive = console.program(), console.site, io.BytesIO()
    with zipfile.ZipFile(archive, "w") as photos:
        photos.writestr("badges/1.jpg", jpeg(NAMES[0]))
        photos.writestr("../badges/2.jpg", jpeg())
    table = b"id;name;photo;consent\n001;One;1.jpg;yes\n002;Two;badges/2.jpg;yes\n;Nobody;;\n"
    files = {"file": ("staff.csv", table), "photos": ("badges.zip", archive.getvalue())}
    trial = finished(admin, admin.post("/people/import", files=files))
    assert trial["counts"] == {"added": 2, "refused": 1, "photos_refused": 1}
    assert trial["rows"][0]["reason"] == "no_face" and not site.directory.people()
    assert console.program("payroll").refusal("/import/apply", id=trial["id"])["reason"] == "no_such_import"

    done = finished(admin, admin.post("/import/apply", json={"id": trial["id"]}))
    assert done["counts"] == trial["counts"] and site.directory.has_face("001")
    assert admin.refusal("/import/apply", id=trial["id"])["reason"] == "nothing_to_apply"
    assert len(rows(admin.get("/import/report", params={"id": done["id"]}))) == 3
    assert not list(site.state.folder.rglob("*.jpg"))
    broken = finished(admin, admin.post("/people/import", files=files | {"photos": ("badges.zip", b"no")}))
    assert "ZIP file is damaged" in broken["error"]


def test_a_scanned_face_has_a_picture(console):
    site, admin = console.site, console.program()
    records.add(site, "7")
    assert admin.get("/person/face.png?id=7").status_code == 404
    across, down = np.meshgrid(*[np.linspace(-1, 1, range_image.SIZE, dtype=np.float32)] * 2)
    dome = range_image.RangeImage(40 * (1 - across**2 - down**2), np.full(2, 2, np.float32))
    relief = Relief(dome, np.ones_like(across), np.zeros((len(STEADY_LANDMARKS), 3), np.float32))
    views = np.ones((5, papers.SIZE, papers.SIZE), np.float32)
    packed = papers.Papers(views[:1], views, relief).pack()
    Templates(site.directory).put("7", Template("none", np.ones((1, 4), np.float32), b"", packed))
    assert "/person/face.png?id=7" in console.browser("administrator").get("/person?id=7").text
    assert np.asarray(Image.open(io.BytesIO(admin.get("/person/face.png?id=7").content))).std() > 10


def test_without_a_time_zone_the_clerk_is_asked_for_one(tmp_path):
    with open_site(tmp_path / "lone", "") as site, served(site) as url, Browser(url) as browser:
        add_accounts(site)
        browser.sign_in("payroll")
        assert "Which time zone" in browser.get("/timesheets").text
        assert "No punches in these days" in browser.get("/timesheets?timezone=asia/seoul").text
        with Program(url, site) as admin:
            assert admin.read("/doors")["doors"][0]["online"] is False
