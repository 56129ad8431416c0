"""Times `import`, `punches import` and `timesheet` through the command line.

python -m tests.benchmarks.attendance people [--people 2000]    needs GATELIGHT_DATA, for LFW
python -m tests.benchmarks.attendance hours [--people 2000]
python -m tests.benchmarks.attendance growth [--people 20000]

No set at hand has 20,000 people, so `growth` imports random embeddings in place of photos. It times all that
can grow faster than the file (the search for one face under two IDs, and the storing), in this process.
"""

import argparse
import csv
import os
import random
import resource
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from models.matching.crops import pack_crops
from models.matching.template import Template
from models.vectors import unit
from service.config.root import Config
from service.importing.faces import FaceMaker
from service.importing.people import ImportOptions, import_people
from service.importing.table import TableFile
from service.lab.portraits import portrait
from service.pretrained.load import SFACE_NAME
from service.site import Site
from service.state import State
from tests.command_line import Gatelight

MONTH = ("--from", "2026-10-01", "--to", "2026-10-31", "--timezone", "Europe/Berlin")


def timed(label, gatelight, *arguments):
    before, start_s = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run = gatelight(*arguments, code=None)
    wall_s, after = time.perf_counter() - start_s, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    peak_mb = after.ru_maxrss / 1024
    print(f"{label:28} {wall_s:7.2f} s, CPU {cpu_s:7.2f} s, exit {run.code}, peak so far {peak_mb:.0f} MB")
    return run


def people(gatelight, folder, count):
    lfw = Path(os.environ["GATELIGHT_DATA"]) / "lfw"
    photos = [min(person.iterdir()).relative_to(lfw) for person in sorted(lfw.iterdir()) if person.is_dir()]
    with (folder / "people.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "photo", "consent", "groups", "cards", "valid_until"])
        for number in range(count):
            photo = photos[number]
            writer.writerow(
                [f"{number:06}", photo.parent.name, photo, "yes", "staff", number + 1, "2035-12-31"]
            )
    for label in ("import", "again, unchanged"):
        run = timed(label, gatelight, "import", folder / "people.csv", "--photos", lfw, "--json")
        print(" ", dict(Counter(record["reason"] for record in run.records)))


def hours(gatelight, folder, count):
    """Four punches on each of the month's 22 working days, with one in 500 forgotten."""
    chance, first = random.Random(1), datetime(2026, 10, 1, 6, tzinfo=UTC)
    days = [day for offset in range(31) if (day := first + timedelta(offset)).weekday() < 5]
    with (folder / "punches.csv").open("w") as file:
        file.write("person,time,direction\n")
        for day in days:
            for hour, direction in ((0, "in"), (4, "break"), (4.5, "in"), (8.5, "out")):
                for number in range(count):
                    moment = day + timedelta(hours=hour, seconds=chance.randrange(600))
                    if chance.random() > 0.002:
                        file.write(f"{number:06},{moment.isoformat()},{direction}\n")
    names = "".join(f"{number:06},Person {number}\n" for number in range(count))
    (folder / "people.csv").write_text(f"id,name\n{names}")
    timed("import without photos", gatelight, "import", folder / "people.csv")
    timed("punches import", gatelight, "punches", "import", folder / "punches.csv")
    timed("timesheet --json", gatelight, "timesheet", *MONTH, "--json")
    timed("timesheet", gatelight, "timesheet", *MONTH)
    timed("timesheet --out .csv", gatelight, "timesheet", *MONTH, "--out", folder / "month.csv")
    timed("timesheet --out .xlsx", gatelight, "timesheet", *MONTH, "--out", folder / "month.xlsx")
    timed("periods close", gatelight, "periods", "close", *MONTH, "--force")
    timed("closed timesheet --json", gatelight, "timesheet", *MONTH, "--json")


def growth(gatelight, folder, count):
    rng, crops = np.random.default_rng(1), pack_crops([cv2.resize(portrait("hopper"), (112, 112))])

    def template(*_):
        return Template(SFACE_NAME, unit(rng.standard_normal((1, 128), np.float32)), crops, None)

    for number in range(count):
        (folder / f"{number}.jpg").write_text(str(number))
    rows = "".join(f"{number:06},Person {number},{number}.jpg,yes,{number + 1}\n" for number in range(count))
    file = TableFile("people.csv", f"id,name,photo,consent,cards\n{rows}".encode())
    with (
        Site(State.at(gatelight.state_folder), Config()) as site,
        patch.object(FaceMaker, "_template", template),
    ):
        for label in ("import, less the photos", "again, unchanged"):
            start_s = time.process_time()
            report = import_people(site, file, folder, ImportOptions())
            reasons = dict(Counter(row.reason for row in report.rows))
            print(f"{label:28} CPU {time.process_time() - start_s:7.2f} s, {reasons}")


def main():
    measures = {measure.__name__: measure for measure in (people, hours, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=measures)
    parser.add_argument("--people", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measures[options.what](Gatelight(Path(folder) / "state"), Path(folder), options.people)


if __name__ == "__main__":
    main()
