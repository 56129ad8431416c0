"""A fleet door with a million events waiting: its start, a revocation and the drain, on virtual time.

python -m tests.benchmarks.outbox [--events 1000000] [--drain 1000000]
"""

import argparse
import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from device.rules import Rule
from service import access, door_views
from service.people import records
from service.store import twin
from tests.service.hub.network import Network, make_events, put_person

COPY_THE_FIRST = """
INSERT INTO events (terminal, journal, sequence, time_ms, type, person, payload)
WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
SELECT terminal, journal, n, time_ms + n, type, person, json_set(
    payload, '$.sequence', n, '$.id', terminal || ':' || journal || ':' || n, '$.clock_trusted', json('true')
) FROM numbers, (SELECT * FROM events WHERE sequence = 1 LIMIT 1)
"""


@contextmanager
def timed(title):
    start_s = time.process_time()
    yield
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{title}: {time.process_time() - start_s:.3f} s of CPU, peak {peak_mb:.0f} MB", flush=True)


def measure(network, events, drain):
    hub, door = network.hub.site, network.add("front")
    access.add_rule(hub, Rule())
    put_person(hub, "leaver")
    network.run()
    door.stop()
    database = door.site.journal.database
    with timed(f"Filling it with {events:,}"):
        make_events(door.site, 1)
        twin.discard(database.path)
        database.execute(COPY_THE_FIRST, events)
        database.set_setting("last_sequence", events)
    print(f"The journal has {database.path.stat().st_size / 1e6:.0f} MB, and its twin would have as many.")
    with timed("One more event"):
        make_events(door.site, 1)
    with timed("The link starts, and a revocation is in force"):
        records.erase(hub, "leaver")
        door.start()
        network.until(lambda: not door.site.directory.person("leaver"))
    print(f"The hub shows a backlog of {door_views.list_doors(hub)[0].backlog:,}.")
    with timed(f"Door and hub move {drain:,}"):
        while door.speaker.outbox.delivered < drain:
            network.run()
            network.log.clear()
    sql = "SELECT count(*) FROM events WHERE terminal = 'front' AND sequence <= ?"
    assert hub.journal.database.value(sql, drain) == drain


def main():
    parser = argparse.ArgumentParser()
    for name in ("events", "drain"):
        parser.add_argument(f"--{name}", type=int, default=1_000_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Network(Path(folder)) as network:
        measure(network, given.events, min(given.drain, given.events))


if __name__ == "__main__":
    main()
