"""Events and directory changes while doors, broker and hub are killed at random and links are cut.

python -m tests.benchmarks.fleet_faults [--events 100000] [--doors 3] [--faults 60] [--seed 1]

The broker is made to keep a database, which is wiped at half of its deaths.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from service import door_views
from service.config.edit import with_settings
from service.lab.demo.broker import Cable, Network
from tests.e2e.fleet import Fleet
from tests.service.hub.network import due_to, holdings, make_events, open_site
from tests.service.hub.test_sync import change_something
from tests.waiting import wait_for

EVERY_EVENT = "SELECT terminal, payload FROM events WHERE terminal = ?"


def fault_run(folder, events, door_count, faults, seed):
    rng, names, network = random.Random(seed), "abcdefgh"[:door_count], Network()
    with Fleet(folder, "start_broker = false") as fleet:
        broker_data = folder / "mosquitto.db"
        persistence = f"persistence true\npersistence_location {folder}/\nautosave_interval 1\n"
        (folder / "hub/hub/mosquitto.d/persistence.conf").write_text(persistence)
        broker, hub = fleet.start_broker(), fleet.start_hub()
        cables, sites = {name: Cable(network, ("127.0.0.1", fleet.port)) for name in names}, {}
        for name in names:
            config = fleet.commission(name).state_folder / "gatelight.toml"
            config.write_bytes(with_settings(config, {"mqtt": {"port": cables[name].port}}))
            sites[name] = fleet.enter_context(open_site(folder / name))
        terminals = {name: fleet.start_door(name) for name in names}
        fleet.settle()

        def strike(kind):
            """Returns what mends it."""
            if kind == "link cut":
                (cable := cables[rng.choice(names)]).cut()
                return cable.mend
            victim = {"door killed": terminals[rng.choice(names)], "hub killed": hub}.get(kind, broker)
            victim.kill()
            if kind == "broker wiped":
                broker_data.unlink(missing_ok=True)
            return victim.start

        def work(count):
            make_events(sites[rng.choice(names)], count)
            for _ in range(3):
                change_something(fleet.site, rng)
            time.sleep(rng.uniform(0, 0.5))

        kinds = ["door killed", "hub killed", "broker killed", "broker wiped", "link cut"]
        struck = [kinds[number % len(kinds)] for number in range(faults)]
        rng.shuffle(struck)
        shares = [events // (3 * faults) + (number < events % (3 * faults)) for number in range(3 * faults)]
        for kind in struck:
            work(shares.pop())
            mend = strike(kind)
            work(shares.pop())
            mend()
            work(shares.pop())
            time.sleep(rng.uniform(0, 3) * (faults > len(kinds)))  # So that the next one meets traffic.

        def all_stored():
            time.sleep(0.1)
            stored = dict(fleet.site.journal.database.rows("SELECT terminal, stored FROM streams"))
            return all(stored.get(name, 0) == site.journal.last_sequence() for name, site in sites.items())

        fleet.settle(300)
        wait_for(all_stored, 300)
        for terminal in terminals.values():
            terminal.stop()
        wait_for(all_stored, 20)
        made, stored = Counter(), Counter()
        for name, site in sites.items():
            made.update(site.journal.database.rows(EVERY_EVENT, name))
            stored.update(fleet.site.journal.database.rows(EVERY_EVENT, name))
        return {
            "faults": dict(Counter(struck)),
            "decisions": sum('"type":"decision"' in payload for _, payload in stored.elements()),
            "events": made.total(),
            "lost": (made - stored).total()
            + sum(door.events_lost for door in door_views.list_doors(fleet.site)),
            "doubled": (stored - made).total(),
            "directories that differ": [
                name for name, site in sites.items() if holdings(site) != due_to(fleet.site, name)
            ],
        }


def main():
    parser = argparse.ArgumentParser()
    for name, default in (("events", 100_000), ("doors", 3), ("faults", 60), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, value in fault_run(
            Path(folder), given.events, given.doors, given.faults, given.seed
        ).items():
            print(f"{name}: {value}")


if __name__ == "__main__":
    main()
