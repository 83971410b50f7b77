"""Dates and times as people and programs write them.

A value's meaning depends on the value alone, with one exception: whether 01/02/2024 has the day
or the month first. Such dates are read both ways, and the whole input settles which holds.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dskclust._parameters import option
from dskclust.io._arrow import as_numpy, as_text, decoded, numbers, scalar

TIME = pa.timestamp("s")
DAY_FIRST, MONTH_FIRST, EITHER = "day-first", "month-first", "either"
Evidence = dict[str, tuple[str, str]]
"""For each order of day and month, the first value that has it, and the place of that value."""

_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
_NO_TIME = np.iinfo(np.int64).min
_MISSING = re.compile(r"[-0/:. ?]*|#?n/?a|n\.\s?d\.?|na[nt]|null|none|unknown|\\n", re.I)
_CLOCK = re.compile(
    r"(?:(?<=\d)T|\bat |(?<=/\d{4}):|(?<![\d:+-]))(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*"
    r"(?-i:Z\b|UTC|GMT|[A-Z]{1,3}[SDE]T\b)?\s*"
    r"(?:(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?\b)?(?:\s*\([a-z ]+\)|\s*UTC)?",
    re.I,
)
_DAY_AND_MONTH = re.compile(r"(?:[a-z]+\W+)?(\d\d?)([-/. ]) ?(\d\d?)[-/. ] ?(?:\d\d){1,2}", re.I)
# Catalogues date an issue as "2020 Jan-Feb" or "2020 Spring".
_VAGUE_END = re.compile(r"(?<= [a-z]{3})-[a-z]{3}$| (?:spring|summer|fall|autumn|winter)$", re.I)
_QUARTER = re.compile(r"(\d{4})\W?Q([1-4])|Q([1-4])\W?(\d{4})", re.I)
_WEEK = re.compile(r"\d{4}-W\d\d")
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
_TICKS_IN_A_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}


class _Reading(NamedTuple):
    """Seconds since 1970 under each order, and the order that the value shows, if it has one."""

    day_first: int
    month_first: int
    order: str | None = None


def check_time_format(time_format: str | None) -> None:
    if time_format not in (None, DAY_FIRST, MONTH_FIRST) and "%" not in str(time_format):
        raise ValueError(
            f"{option('time_format')} must be {DAY_FIRST}, {MONTH_FIRST} or a pattern such as "
            f"%d/%m/%Y, not {time_format!r}."
        )


def read_times(
    values: pa.Array, time_format: str | None, place: Callable[[int], str], evidence: Evidence
) -> tuple[pa.Array, pa.Array]:
    """Read a column with the day first, and with the month first, and add to `evidence`.

    A time with an offset or a zone becomes UTC. ``place(i)`` names row i for a message.
    """
    values = decoded(values)
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        times = values.cast(TIME, safe=False)
        return times, times
    if pa.types.is_temporal(values.type):
        raise ValueError(f"{place(0)}: cannot read {values.type} as a date.")
    if pa.types.is_floating(values.type):
        # As text, a large float has an exponent.
        values = pc.if_else(pc.is_finite(values), values, pa.nulls(len(values), values.type))
        values = values.cast(pa.decimal128(38, 6), safe=False)
    texts = pc.utf8_trim_whitespace(as_text(values))
    if "%" not in (time_format or "") and (times := _as_iso(texts)) is not None:
        return times, times
    encoded = texts.dictionary_encode()
    codes, seconds = as_numpy(encoded.indices), []
    for code, text in enumerate(encoded.dictionary.to_pylist()):
        try:
            *both, order = _read(text, time_format)
        except (ValueError, OverflowError):
            raise _unreadable(place(int((codes == code).argmax())), text, time_format) from None
        if order and order not in evidence:
            evidence[order] = text, place(int((codes == code).argmax()))
        seconds.append(both)
    by_day, by_month = np.array(seconds, np.int64).reshape(-1, 2)[codes].T
    valid = by_day != _NO_TIME
    return numbers(by_day, valid).cast(TIME), numbers(by_month, valid).cast(TIME)


def date_order(found: Iterable[Evidence], time_format: str | None) -> str | None:
    """Settle the order of day and month for a whole input, or say why it cannot be done."""
    evidence = {order: seen for part in reversed(list(found)) for order, seen in part.items()}
    shown = [order for order in (DAY_FIRST, MONTH_FIRST) if order in evidence]
    if time_format is not None:
        for order in set(shown) - {time_format}:
            text, place = evidence[order]
            raise _unreadable(place, text, time_format)
        return None if "%" in time_format else time_format
    if len(shown) == 2:
        (day, place), (month, other) = evidence[DAY_FIRST], evidence[MONTH_FIRST]
        raise ValueError(
            f"{place}: {day!r} has the day first, but {month!r} ({other}) has the month first. "
            "Write all dates in one way."
        )
    if EITHER in evidence and not shown:
        text, place = evidence[EITHER]
        raise ValueError(
            f"{place}: the date {text!r} is ambiguous, as the day or the month may come first. "
            f"Give {option('time_format', DAY_FIRST)} or {option('time_format', MONTH_FIRST)}."
        )
    return shown[0] if shown else None


def _unreadable(place: str, text: str, time_format: str | None) -> ValueError:
    if time_format is None:
        fix = f"Mend it, or give a pattern such as {option('time_format', '%d/%m/%Y')}"
        return ValueError(f"{place}: cannot read {text[:60]!r} as a date. {fix}.")
    return ValueError(f"{place}: {text[:60]!r} does not fit {option('time_format', time_format)}.")


def _as_iso(texts: pa.Array) -> pa.Array | None:
    """Arrow reads the usual form all at once, where other values take microseconds each."""
    filled = pc.if_else(pc.equal(texts, scalar("")), scalar(None), texts)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            # Failing costs as much as succeeding, so one value goes first.
            for some in (filled[:1], filled):
                times = some.cast(pa.timestamp("us", zone))
            return times.cast(TIME, safe=False)
    return None


def _read(text: str, time_format: str | None) -> _Reading:
    if _MISSING.fullmatch(text):
        return _Reading(_NO_TIME, _NO_TIME)
    if time_format and "%" in time_format:
        return _certain(datetime.strptime(text, time_format))
    if re.fullmatch(r"\d+(?:[.,]0+)?|\d{5}[.,]\d+|\d{9,}[.,]\d+", text):
        return _certain(_from_number(*re.split("[.,]", text)))
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}T", text):
        with suppress(ValueError):
            return _certain(datetime.fromisoformat(text))
    # Many values share a day, so the slow, general parser sees each day once.
    clock = _CLOCK.search(text)
    if clock is None:
        return _read_day(text)
    day, since = _read_day(f"{text[: clock.start()]} {text[clock.end() :]}"), _seconds(clock)
    return _Reading(day.day_first + since, day.month_first + since, day.order)


def _certain(time: datetime) -> _Reading:
    if time.tzinfo:
        time = time.astimezone(UTC).replace(tzinfo=None)
    seconds = (time - _EPOCH) // timedelta(seconds=1)
    return _Reading(seconds, seconds)


def _from_number(whole: str, fraction: str = "0") -> datetime:
    """The number of digits tells years, Excel's day numbers, 20240131 and Unix times apart."""
    if len(whole) in _COMPACT:
        time = datetime.strptime(whole, _COMPACT[len(whole)])
        if 1000 <= time.year < 2200:
            return time
    if len(whole) == 5:
        return _EXCEL_EPOCH + timedelta(seconds=round(float(f"{whole}.{fraction}") * 86_400))
    if len(whole) in _TICKS_IN_A_SECOND:
        return _EPOCH + timedelta(seconds=int(whole) // _TICKS_IN_A_SECOND[len(whole)])
    raise ValueError(whole)


def _seconds(clock: re.Match[str]) -> int:
    """From midnight UTC to the time on a clock."""
    hour, minute, second, hours, minutes = (
        int(clock[part] or 0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    ahead = (60 * hours + minutes) * (-1 if clock["sign"] == "-" else 1)
    return 60 * (60 * hour + minute - ahead) + second


@lru_cache(maxsize=2**15)
def _read_day(text: str) -> _Reading:
    from dateutil.parser import parse

    text = _VAGUE_END.sub("", re.sub("[年月日년월일]", " ", text).strip(" ,./:-"))
    if quarter := _QUARTER.fullmatch(text):
        text = f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02}"
    if _WEEK.fullmatch(text):
        return _certain(datetime.fromisoformat(text))
    numeric = _DAY_AND_MONTH.fullmatch(text)
    # What a value leaves out comes from the default: the first month and day, but never a year.
    day_first, month_first = (
        parse(text, default=datetime(4, 1, 1), dayfirst=first, ignoretz=True)
        for first in (bool(numeric), False)
    )
    # 24-01-13 may as well start with its year.
    if day_first.year < 1000 or re.fullmatch(r"\d\d-\d\d-\d\d", text):
        raise ValueError(text)
    order = None
    if numeric and int(numeric[1]) <= 31:
        if day_first == month_first and day_first.day != day_first.month:
            order = DAY_FIRST if day_first.day == int(numeric[1]) else MONTH_FIRST
        elif day_first != month_first and numeric[2] != ".":
            # Those who write dates with dots put the day first.
            order = EITHER
    return _Reading(_certain(day_first)[0], _certain(month_first)[0], order)
