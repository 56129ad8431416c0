"""The shapes of the API's answers, for its OpenAPI description. The tests hold every answer to them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from device.rules import Rule
from service.console.roles import Role
from service.door_views import DoorView

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Minute = Annotated[str, Field(description="Such as 2027-03-31T17:30+02:00.")]
Date = Annotated[str, Field(json_schema_extra={"format": "date"})]


class Paging(BaseModel):
    """`previous` and `next` are values for `offset`."""

    total: int
    first: int
    last: int
    previous: int | None
    next: int | None


class Done(BaseModel):
    message: str


class DoneToId(Done):
    id: str


class DoneToNumber(Done):
    number: int


class DoneToCount(Done):
    count: int


class Account(BaseModel):
    name: str
    role: Role


class AccountDone(Account, Done):
    pass


class Pass(BaseModel):
    number: int
    kind: Literal["session", "token"]
    account: str
    role: Role
    label: str
    last_used: Time | None
    expires: Time


class OwnAccount(Account):
    passes: list[Pass]


class Accounts(BaseModel):
    accounts: list[Account]
    passes: list[Pass]


class Event(BaseModel):
    """Each `type` has more fields, as over MQTT."""

    model_config = ConfigDict(extra="allow")

    id: str
    number: int
    type: str
    kind: str
    terminal: str
    time: Time
    time_is_sure: bool
    person: str | None
    name: str | None
    text: str


class Events(BaseModel):
    events: list[Event]
    older: str | None


class EventFeed(Events):
    kinds: list[str]
    doors: list[str]


class Alarms(BaseModel):
    alarms: list[Event]
    total: int
    latest: int | None


class Doors(BaseModel):
    doors: list[DoorView]
    paging: Paging
    total: int
    online: int
    locked_down: int
    backlog: int


class DoorNames(BaseModel):
    names: list[str]


class Unlocked(Done):
    door: str


class Lockdown(Done):
    active: bool


class Order(BaseModel):
    id: str


class Command(Order):
    door: str
    actor: str
    action: str
    person: str | None
    state: str
    finished: bool
    reason: str
    message: str
    findings: dict[str, JsonValue]


class Counts(BaseModel):
    granted: int
    denied: int
    faces: int
    retries: int


class CountsFrom(Counts):
    start: Time


class CountsAtDoor(Counts):
    door: str
    retry_rate: float


class Traffic(BaseModel):
    first: Date
    last: Date
    step: Literal["hour", "day"]
    totals: Counts
    series: list[CountsFrom]
    doors: list[CountsAtDoor]
    high_retry_rate: float


class Person(BaseModel):
    id: str
    name: str
    groups: list[str]
    cards: list[str]
    valid_from: Minute | None
    valid_until: Minute | None
    suspended: bool
    visitor: bool
    longer_time: bool
    lookalikes: list[str]
    consent: Minute | None
    face: Literal["lit", "photo"] | None
    pin: bool
    access: Literal["valid", "not_yet_valid", "expired", "suspended"]


class PersonDone(Person, Done):
    pass


class OnePerson(Person):
    version: str
    day_visitor: bool


class People(BaseModel):
    people: list[Person]
    paging: Paging


class SeenCard(BaseModel):
    event: int
    card: str
    door: str
    time: Time


class SeenCards(BaseModel):
    cards: list[SeenCard]


class ConsentStep(BaseModel):
    time: Time
    action: str
    actor: str
    detail: str


class ConsentRecord(BaseModel):
    id: str
    history: list[ConsentStep]
    confirmed: dict[str, bool]


class RefusedPhoto(BaseModel):
    file: str
    reason: str
    error: str


class Enrolled(DoneToId):
    refused: list[RefusedPhoto]


class ImportRow(BaseModel):
    model_config = ConfigDict(extra="allow")

    line: int | None
    id: str | None
    name: str | None
    status: str
    reason: str | None
    message: str
    failed: bool | None


class Import(BaseModel):
    id: str
    kind: Literal["people", "punches"]
    file: str
    dry_run: bool
    finished: bool
    can_apply: bool
    progress: tuple[int, int]
    error: str | None
    counts: dict[str, int]
    remarks: list[str]
    rows: list[ImportRow]
    paging: Paging


class Rules(BaseModel):
    rules: list[Rule]
    paging: Paging
    open_to_everyone: bool
    schedule_names: list[str]


class RuleDone(Done):
    group: str
    door: str
    schedule: str


class Groups(BaseModel):
    groups: dict[str, int]


class Membership(DoneToId):
    groups: list[str]


class Schedule(BaseModel):
    name: str
    windows: list[str]
    week: list[list[tuple[int, int]]]


class Holiday(BaseModel):
    date: Date
    name: str


class Schedules(BaseModel):
    schedules: list[Schedule]
    paging: Paging
    holidays: list[Holiday]


class ScheduleRemoved(Done):
    name: str


class ScheduleSet(ScheduleRemoved):
    windows: list[str]


class HolidayDone(Done):
    date: Date


class Ruling(BaseModel):
    door: str
    granted: bool
    reason: str
    why: str


class Check(BaseModel):
    person: str | None
    name: str | None = None
    rulings: list[Ruling]
    paging: Paging | None = None
