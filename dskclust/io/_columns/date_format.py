"""One format for a column of dates.

Tasks read parts of the column, and no part can tell whether 01/02/03 starts with the day, the month
or the year. So each keeps every reading of its values, and counts the kinds of value that it saw.
The sum of those counts chooses the `TimeFormat`, which then picks one reading of each value.
"""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dskclust._parameters import option
from dskclust.io._arrow import as_text, decoded
from dskclust.io._columns.dates import (
    BLANK,
    DAY_FIRST,
    FIRST_SHORT_YEAR,
    ISO,
    MONTH_FIRST,
    NO_TIME,
    NUMERIC,
    ORDERS,
    UNIX,
    WORDS,
    YEAR_FIRST,
    Kind,
    read_date,
)

logger = logging.getLogger("dskclust")

_DAY = 86_400
_MOST_MISFITS = 0.1
"""If a larger share of the values does not fit a format, they are no typing errors."""


@dataclass(frozen=True)
class KindSummary:
    """The values of one kind: the first of them with its place, and their years in each order."""

    count: int
    n_at_midnight: int
    years: dict[str, set[int]]
    text: str
    place: str

    def __add__(self, later: "KindSummary") -> "KindSummary":
        counts = self.count + later.count, self.n_at_midnight + later.n_at_midnight
        years = {order: known | later.years[order] for order, known in self.years.items()}
        return KindSummary(*counts, years, self.text, self.place)


DateCounts = dict[Kind, KindSummary]


@dataclass(frozen=True)
class TimeFormat:
    order: str | None
    """One of the `ORDERS`, if the dates showed it or the user gave it."""
    is_unix: bool
    is_daily: bool
    """Most values are at midnight on their own clock, and so name a day and not a moment."""

    @classmethod
    def settle(cls, date_counts: DateCounts, asked: str | None) -> "TimeFormat":
        """Choose the format of a whole column, or say why it cannot be done."""
        order = asked if asked in ORDERS else _order(date_counts)
        dates = _fitting(date_counts, order or DAY_FIRST)
        _check_misfits(date_counts, dates, asked)
        _check_century(dates, order or DAY_FIRST)
        is_daily = 2 * sum(seen.n_at_midnight for seen in dates.values()) > _count(dates)
        return cls(order, any(kind.name == UNIX for kind in dates), is_daily)

    def times(self, readings: pa.ChunkedArray) -> pa.Array:
        """Turn a column from `read_times` into timestamps in UTC."""
        *by_order, offset, unix = readings.combine_chunks().flatten().to_numpy().reshape(-1, 5).T
        local = by_order[ORDERS.index(self.order or DAY_FIRST)]
        seconds = np.where(self.is_daily & (local % _DAY == 0), local, local - offset)
        seconds = np.where(self.is_unix & (unix != NO_TIME), unix, seconds)
        return pa.array(seconds, mask=local == NO_TIME).cast(pa.timestamp("s"))

    def announce(self, date_counts: DateCounts, column: str) -> None:
        order = self.order or DAY_FIRST
        if not (dates := _fitting(date_counts, order)):
            logger.warning("The column %r is blank, so there are no trends.", column)
            return
        names = {order if kind.name == NUMERIC else kind.name for kind in dates}
        low, high = min(years := _years(dates, order)), max(years)
        span = f"Their years run from {low} to {high}" if low < high else f"They are all in {low}"
        logger.info("Read the dates in %r as %s. %s.", column, " and ".join(sorted(names)), span)
        if others := {k: s for k, s in date_counts.items() if k not in dates and k.name != BLANK}:
            first = next(iter(others.values()))
            logger.warning(
                "%s row(s) have no date, as %r holds a value such as %r (%s).",
                *(f"{_count(others):,}", column, first.text, first.place),
            )
        if zones := sorted({kind.unknown_zone for kind in dates if kind.unknown_zone}):
            logger.warning(
                "The time zone %s is unknown or ambiguous, so those times stay on their own clock.",
                " or ".join(zones),
            )


def check_time_format(time_format: str | None) -> None:
    if time_format not in (None, *ORDERS) and "%" not in str(time_format):
        raise ValueError(
            f"{option('time_format')} must be {', '.join(ORDERS)} or a pattern such as "
            f"%d/%m/%Y, not {time_format!r}."
        )


def read_times(
    values: pa.Array, time_format: str | None, place: Callable[[int], str], date_counts: DateCounts
) -> pa.Array:
    """Give the five numbers of each value's `Reading`, and add to `date_counts`.

    ``place(i)`` names row i for a message.
    """
    values, pattern = decoded(values), None if time_format in ORDERS else time_format
    if pa.types.is_floating(values.type):
        # As text, a large float has an exponent.
        values = pc.if_else(pc.is_finite(values), values, None)
        values = values.cast(pa.decimal128(38, 6), safe=False)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        in_seconds = pa.timestamp("s", getattr(values.type, "tz", None))
        values, pattern = values.cast(in_seconds, safe=False), None
    elif pa.types.is_temporal(values.type):
        raise ValueError(f"{place(0)}: cannot read {values.type} as a date.")
    texts = pc.utf8_trim_whitespace(as_text(values))
    kinds, kind_of_row, rows = (not pattern and _read_iso(texts)) or _read_each(texts, pattern)
    for number, kind in enumerate(kinds):
        if len(chosen := np.flatnonzero(kind_of_row == number)):
            first = int(chosen[0])
            seen = _summary(kind, rows[chosen], texts[first].as_py()[:60], place(first))
            date_counts[kind] = date_counts[kind] + seen if kind in date_counts else seen
    return pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel()), 5)


def summed(parts: Iterable[DateCounts]) -> DateCounts:
    total: DateCounts = {}
    for part in parts:
        total |= {
            kind: total[kind] + seen if kind in total else seen for kind, seen in part.items()
        }
    return total


_Readings = tuple[list[Kind], NDArray[Any], NDArray[np.int64]]
"""Some kinds, the number of each row's kind, and the numbers of each row's `Reading`."""


def _read_iso(texts: pa.Array) -> _Readings | None:
    """Arrow reads the usual form all at once, where other values take microseconds each."""
    filled = pc.if_else(pc.equal(texts, ""), None, texts)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            # Failing costs as much as succeeding, so one value goes first.
            _iso_seconds(filled[:1], zone)
            local = utc = _iso_seconds(filled, zone)
            if zone:
                clocks = pc.replace_substring_regex(filled, r"(Z|[+-]\d\d:?(\d\d)?)$", "")
                local = _iso_seconds(clocks, None)
            rows = np.column_stack([local, local, local, local - utc, np.full_like(utc, NO_TIME)])
            return [Kind(ISO), Kind(BLANK, ())], local == NO_TIME, rows
    return None


def _iso_seconds(texts: pa.Array, zone: str | None) -> NDArray[np.int64]:
    ticks = texts.cast(pa.timestamp("us", zone)).cast(pa.int64()).fill_null(NO_TIME).to_numpy()
    return ticks.view("M8[us]").astype("M8[s]").view(np.int64)


def _read_each(texts: pa.Array, pattern: str | None) -> _Readings:
    encoded = texts.dictionary_encode()
    readings = [read_date(text, pattern) for text in encoded.dictionary.to_pylist()]
    kinds: dict[Kind, int] = {}
    kind_of = np.array([kinds.setdefault(reading.kind, len(kinds)) for reading in readings])
    rows = np.array([reading[1:] for reading in readings], np.int64).reshape(-1, 5)
    codes = encoded.indices.to_numpy()
    return list(kinds), kind_of[codes], rows[codes]


def _summary(kind: Kind, rows: NDArray[np.int64], text: str, place: str) -> KindSummary:
    years, n_at_midnight = {}, 0
    for order in kind.orders:
        local = rows[:, ORDERS.index(order)]
        since_1970 = np.unique(local // _DAY).astype("M8[D]").astype("M8[Y]").astype(int)
        years[order] = set((1970 + since_1970).tolist())
        n_at_midnight = int(np.count_nonzero(local % _DAY == 0))
    return KindSummary(len(rows), n_at_midnight, years, text, place)


def _order(date_counts: DateCounts) -> str | None:
    numeric = {kind: seen for kind, seen in date_counts.items() if kind.name == NUMERIC}
    by_day, by_month, by_year = (_fitting(numeric, order) for order in ORDERS)
    day = next((seen for kind, seen in by_day.items() if kind not in by_month), None)
    month = next((seen for kind, seen in by_month.items() if kind not in by_day), None)
    if day and month:
        raise ValueError(
            f"{day.place}: {day.text!r} has the day first, but {month.text!r} ({month.place}) has "
            f"the month first. Write all dates in one way, or give {option('time_format')}."
        )
    enough = (1 - _MOST_MISFITS) * _count(numeric)
    if by_year and _count(by_year) >= enough and not month:
        if _count(by_day) < enough:
            return YEAR_FIRST
        # Nearly every 25/03/24 could start with its year, but its days would make many years.
        both = _fitting(by_day, YEAR_FIRST)
        if len(_years(both, YEAR_FIRST)) < len(_years(both, DAY_FIRST)):
            raise _ambiguous(next(iter(both.values())), [YEAR_FIRST, DAY_FIRST], day is None)
    if day or month:
        return DAY_FIRST if day else MONTH_FIRST
    for kind, seen in numeric.items():
        if kind.is_ambiguous:
            raise _ambiguous(seen, [DAY_FIRST], True)
    return None


def _ambiguous(seen: KindSummary, orders: list[str], or_month: bool) -> ValueError:
    choices = " or ".join(option("time_format", o) for o in orders + or_month * [MONTH_FIRST])
    return ValueError(f"{seen.place}: the date {seen.text!r} is ambiguous. Give {choices}.")


def _check_misfits(date_counts: DateCounts, dates: DateCounts, asked: str | None) -> None:
    harmless = (BLANK, WORDS) if dates else (BLANK,)
    misfits = {
        k: seen for k, seen in date_counts.items() if k not in dates and k.name not in harmless
    }
    if _count(misfits) <= _MOST_MISFITS * _count(dates | misfits):
        return
    first = next(iter(misfits.values()))
    if asked:
        raise ValueError(
            f"{first.place}: {first.text!r} does not fit {option('time_format', asked)}."
        )
    raise ValueError(
        f"{first.place}: cannot read {first.text!r} as a date. Give {option('time_format')} its "
        "pattern, with %d for the day, %m or %b for the month, and %Y or %y for the year."
    )


def _check_century(dates: DateCounts, order: str) -> None:
    short = {kind: seen for kind, seen in dates.items() if kind.has_short_year}
    years = _years(short, order)
    if years and max(years) - min(years) >= 90:
        first = next(iter(short.values()))
        raise ValueError(
            f"{first.place}: the century of {first.text!r} is ambiguous. Years of two digits are "
            f"taken from {FIRST_SHORT_YEAR} on, and these would run from {min(years)} to "
            f"{max(years)}. Write the years in full."
        )


def _fitting(date_counts: DateCounts, order: str) -> DateCounts:
    return {kind: seen for kind, seen in date_counts.items() if order in kind.orders}


def _count(date_counts: DateCounts) -> int:
    return sum(seen.count for seen in date_counts.values())


def _years(date_counts: DateCounts, order: str) -> set[int]:
    return {year for seen in date_counts.values() for year in seen.years[order]}
