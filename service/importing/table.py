"""A CSV or xlsx file, as people really save it, read into rows of named cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from models.errors import Refusal

MAX_BYTES = 200_000_000
MAX_ROWS = 3_000_000
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"

_SEPARATOR_LINE = re.compile(r"\"?sep=(.)\"?[,;\t]*[\r\n]", re.IGNORECASE)
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum|count|summe|gesamt)\b.*", re.IGNORECASE)
_PADDING = " \t\r\n\u00a0\u202f\u3000\u200b\u200e\u200f\ufeff"
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"

Lines = Iterable[tuple[int, list[str]]]


@dataclass(frozen=True)
class TableFile:
    """A file, and what its owner says about it."""

    name: str
    content: bytes
    encoding: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    id_digits: int | None = None  # IDs that are numbers get or lose leading zeros, to this length
    columns: Mapping[str, str] = field(default_factory=dict)  # the header of a field, where it is not usual


@dataclass(frozen=True)
class Layout:
    """Each field's usual headers, with commas between them. The first field says whose row it is."""

    headers: Mapping[str, str]
    required: tuple[str, ...]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by field; a row that stops short lacks the last ones
    fault: Refusal | None = None


@dataclass(frozen=True)
class Table:
    headers: Mapping[str, str]  # of the fields that it has, as they are written
    rows: Iterator[Row]  # raises a Refusal if the rest of the file cannot be read
    remarks: list[str]  # complete once the rows have been read
    ends_mid_line: bool = False


def read_table(file: TableFile, layout: Layout) -> Table:
    if unknown := file.columns.keys() - layout.headers.keys():
        raise Refusal(
            "no_such_field", f"{min(unknown)} is not a field. They are {', '.join(layout.headers)}."
        )
    if len(file.content) > MAX_BYTES:
        raise Refusal("too_large", f"The file has over {MAX_BYTES:,} bytes. Split it.")
    if file.content.startswith(_OLD_OFFICE):
        raise Refusal("old_format", "This is an xls file, or has a password. Save it as plain xlsx or CSV.")
    finder = _HeaderFinder(layout, file.columns)
    return _from_workbook(file, finder) if file.content.startswith(_ZIP) else _from_text(file, finder)


@dataclass(frozen=True)
class _Header:
    line: int
    cells: list[str]
    places: dict[str, list[int]]
    is_complete: bool

    @property
    def merit(self) -> tuple[bool, int, int]:
        return self.is_complete, len(self.places), len(self.cells)


class _HeaderFinder:
    def __init__(self, layout: Layout, named: Mapping[str, str]) -> None:
        self.layout = layout
        self._fields = {
            _plain(header): name
            for name, headers in layout.headers.items()
            if name not in named
            for header in (name, *headers.split(","))
        } | {_plain(header): name for name, header in named.items()}
        self._required = {*layout.required, *named}

    def find(self, lines: Lines) -> _Header:
        """The likeliest of the first rows; those above it are titles."""
        filled = ((line, cells) for line, cells in lines if any(cells))
        candidates = [self._read(*row) for row in islice(filled, HEADER_WITHIN_ROWS)]
        return max(candidates, key=lambda header: header.merit[:2], default=_Header(0, [], {}, False))

    def places(self, header: _Header) -> dict[str, int]:
        if not header.cells:
            raise Refusal("empty_file", "The file is empty. Export it again.")
        if missing := sorted(self._required - header.places.keys()):
            raise Refusal(
                "missing_column",
                f"No column is headed {' or '.join(missing)}; line {header.line} has "
                f"{', '.join(header.cells)[:200]}. "
                f"Rename the column, or name it: --column {missing[0]}=HEADER.",
            )
        places = {}
        for name, found in header.places.items():
            exact = [place for place in found if _plain(header.cells[place]) == _plain(name)] or found
            if len(exact) > 1:
                rivals = " and ".join(header.cells[place] for place in exact)
                remedy = f"Rename one, or choose: --column {name}=HEADER."
                raise Refusal("two_columns", f"The columns {rivals} could both be the {name}. {remedy}")
            places[name] = exact[0]
        return places

    def _read(self, line: int, cells: list[str]) -> _Header:
        places: dict[str, list[int]] = {}
        for place, cell in enumerate(cells):
            if name := self._fields.get(_plain(cell)):
                places.setdefault(name, []).append(place)
        return _Header(line, cells, places, self._required <= places.keys())


def _plain(header: str) -> str:
    """Without case, spacing, punctuation or a remark in brackets."""
    return "".join(filter(str.isalnum, re.sub(r"(?<=.)\([^()]*\)", "", header[:200].casefold())))


def _from_workbook(file: TableFile, finder: _HeaderFinder) -> Table:
    from service.importing.workbook import read_sheets

    sheets = read_sheets(file.content, MAX_ROWS)
    wanted = [title for title in sheets if file.sheet is None or title.casefold() == file.sheet.casefold()]
    if not wanted:
        raise Refusal(
            "no_such_sheet", f"The sheets with anything in them are: {', '.join(sheets) or 'none'}."
        )
    headers = {title: finder.find(_trimmed(enumerate(sheets[title], 1))) for title in wanted}
    if len(fitting := [title for title in wanted if headers[title].is_complete]) > 1:
        raise Refusal(
            "two_sheets", f"The sheets {', '.join(fitting)} could each be meant. Choose with --sheet."
        )
    title = max(wanted, key=lambda title: headers[title].merit)
    # A workbook leaves out empty cells, and a remark beside a row is harmless.
    width = len(headers[title].cells)
    rows = ((cells + [""] * width)[:width] for cells in sheets[title])
    return _table(_trimmed(enumerate(rows, 1)), headers[title], finder, ends_mid_line=False)


def _from_text(file: TableFile, finder: _HeaderFinder) -> Table:
    text = _decoded(file)
    stated = _SEPARATOR_LINE.match(text)
    start = text[:100_000]
    headers = {
        mark: finder.find(_split(start, mark, strict=False)) for mark in (stated[1] if stated else SEPARATORS)
    }
    mark = max(headers, key=lambda mark: headers[mark].merit)
    return _table(_split(text, mark, strict=True), headers[mark], finder, not text.endswith(("\n", "\r")))


def _decoded(file: TableFile) -> str:
    remedy = (
        'Add --encoding cp1252 (Excel\'s "CSV" in Western languages) or --encoding utf-16 ("Unicode Text"), '
    )
    remedy += 'or save it as "CSV UTF-8".'
    name = file.encoding or "UTF-8"
    try:
        text = file.content.decode(name)
    except LookupError as error:
        raise Refusal("bad_encoding", f"There is no encoding {name}. {remedy}") from error
    except UnicodeError as error:
        line = file.content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Refusal("bad_encoding", f"Line {line} is not {name} text. {remedy}") from error
    if "\0" in text:
        raise Refusal("bad_encoding", f"The file is not {name} text. {remedy}")
    return text.lstrip("\ufeff").rstrip("\x1a")


def _split(text: str, separator: str, *, strict: bool) -> Lines:
    """Each row with the line on which it begins."""
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip(_PADDING) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            message = f"Line {line} has a quotation mark out of place, or is cut off ({error}). Correct it."
            raise Refusal("bad_csv", message) from error


def _trimmed(lines: Lines) -> Lines:
    return ((line, [type(cell)(cell.strip(_PADDING)) for cell in cells]) for line, cells in lines)


def _table(lines: Lines, header: _Header, finder: _HeaderFinder, ends_mid_line: bool) -> Table:
    places = finder.places(header)
    unused = [cell for place, cell in enumerate(header.cells) if cell and place not in places.values()]
    remarks = [f"Columns not used: {', '.join(unused)[:300]}."] if unused else []
    headers = {name: header.cells[place] for name, place in places.items()}
    return Table(headers, _rows(lines, header, places, remarks), remarks, ends_mid_line)


def _rows(lines: Lines, header: _Header, places: Mapping[str, int], remarks: list[str]) -> Iterator[Row]:
    width = len(header.cells)
    for line, cells in lines:
        if line > MAX_ROWS:
            raise Refusal("too_large", f"The file has over {MAX_ROWS:,} lines. Split it.")
        if line <= header.line or not any(cells) or cells == header.cells:
            continue
        if _is_footer(cells):
            if len(remarks) < 10:
                remarks.append(f"Line {line} was taken for a total or a comment: {cells[0][:50]}")
            continue
        fault = None
        if any(cells[width:]):
            cause = f"The row has {len(cells)} cells and the header {width}"
            fault = Refusal(
                "extra_cells", f"{cause}. Put quotation marks round a cell that holds the separator."
            )
        yield Row(line, {name: cells[place] for name, place in places.items() if place < len(cells)}, fault)


def _is_footer(cells: Sequence[str]) -> bool:
    if cells[0].startswith("# "):
        return True
    return bool(_TOTAL.fullmatch(cells[0])) and not any(char.isalpha() for cell in cells[1:] for char in cell)
