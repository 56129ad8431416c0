"""Traffic over time, and retries door by door."""

from datetime import timedelta
from itertools import pairwise
from typing import Annotated

from pydantic import Field

from service import door_views, doors
from service.attendance.days import midnight_s
from service.console import answers, traffic
from service.console.operation import Answer, Call, Date, read
from service.console.operations.doors import door_names
from service.console.roles import GUARDS
from service.times import parse_date

HOUR_S = 3600


@read("/traffic", GUARDS, "traffic.html", gives=answers.Traffic)
def traffic_counts(
    call: Call, days: Annotated[int, Field(ge=1, le=92)] = 7, last: Date = "", door: str = ""
) -> Answer:
    """Decisions in the days up to `last`: by the hour for up to a week, else by the day.

    A retry is a look at a face that could not be measured, as in strong sun.
    """
    database, door = call.site.journal.database, door and doors.select(call.site, [door])[0]
    end = parse_date(last) if last else call.now.astimezone(call.zone).date()
    dates = [end + timedelta(days=ahead) for ahead in range(1 - days, 2)]
    edges_s = [midnight_s(day, call.zone) for day in dates]
    if hourly := days <= 7:
        edges_s = [*(at_s for span in pairwise(edges_s) for at_s in range(*span, HOUR_S)), edges_s[-1]]
    series = traffic.over_time(database, door, edges_s)
    by_door = []
    for name in door_names(call)["names"]:
        counts = traffic.at_door(database, name, edges_s[0], edges_s[-1])
        by_door.append({"door": name, **counts, "retry_rate": counts["retries"] / (counts["faces"] or 1)})
    return {
        "first": str(dates[0]),
        "last": str(end),
        "step": "hour" if hourly else "day",
        "totals": {name: sum(counts[name] for counts in series) for name in traffic.COUNTS},
        "series": [
            {"start": call.local(at_s), **counts} for at_s, counts in zip(edges_s, series, strict=False)
        ],
        "doors": sorted(by_door, key=lambda row: -row["retry_rate"]),
        "high_retry_rate": door_views.MANY_RETRIES,
    }
