"""The possible meanings of one written date. `date_format` chooses among them for a column."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day-first", "month-first", "year-first")
ISO, UNIX, NUMERIC = "ISO 8601", "Unix times", "three numbers"
BLANK, WORDS, UNREAD = "blank", "words", "unread"
NO_TIME = -(2**63)
"""NumPy's NaT, as a number."""
FIRST_SHORT_YEAR = 1940
"""Years of two digits lie in the century that starts here, whenever they are read."""

_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)
_PATTERNS = ("%d %m {year}", "%m %d {year}", "{year} %m %d")
_COMPACT = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_TICKS_IN_A_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 15: 10**6, 16: 10**6, 18: 10**9, 19: 10**9}
# The American names are those of RFC 2822. IST is left out, as three countries use it.
_ZONE_HOURS = {
    "HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6,
    "CDT": -5, "EST": -5, "EDT": -4, "BRT": -3, "UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "WET": 0,
    "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "SAST": 2, "EEST": 3,
    "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9, "KST": 9, "ACST": 9.5, "AEST": 10,
    "ACDT": 10.5, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip

_BLANK = re.compile(r"[-0/:. ?]*|#?n/?a|n\.\s?d\.?|na[nt]|null|none|unknown|\\n", re.I)
_NUMBER = re.compile(r"(\d{4}(?=(?:[.,]0+)?$)|\d{5,})(?:[.,](\d+))?")
_THREE_NUMBERS = re.compile(r"\D*(\d\d?)([-/. ]) ?(\d\d?)[-/. ] ?(\d{4}|\d\d)\b(.*)")
_CLOCK = re.compile(
    r"(?:(?<=\d)T|(?<=/\d{4}):|(?<![\d:+-]))(?P<hour>[01]?\d|2[0-4])"
    r"(?:[:h](?P<minute>[0-5]\d)|(?= ?[ap]\.?m\b))"
    r"(?::(?P<second>[0-6]\d)(?:[.,]\d+)?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*"
    r"(?P<zone>(?-i:Z|MSK|UTC|(?!OCT|SEPT|SAT)[A-Z]{1,3}[TZ])\b)?\s*"
    r"(?:(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?\b)?(?:\s*\([a-z ]+\)|\s*UTC)?",
    re.I,
)
_STARTS_OF_PERIODS = (
    (r"[年月日년월일]", " "),
    (r"^(\d{4} [a-z]+(?: \d\d?)?) ?[-/–].+", r"\1"),  # 2020 Dec-2021 Jan
    (r"^(\d{4})[-/–]\d{4}$", r"\1"),  # 2020-2021
    (r"^([a-z]+)[-/–][a-z]+ ", r"\1 "),  # Jan-Feb 2020
    (r"spring|summer|fall|autumn|winter", ""),
    (r"^([a-z]{3,})[-/](\d\d)$", r"1 \1 \2"),  # Jan-24
    (r"^(\d{4})\.(\d\d?)0*$", lambda m: f"{m[1]}-{m[2]:0<2}"),  # 2024.10, or as a number 2024.1
    (r"^Q([1-4])\W?(\d{4})$", r"\2Q\1"),
    (r"^(\d{4})\W?Q([1-4])$", lambda m: f"{m[1]}-{3 * int(m[2]) - 2:02}"),
)


class Kind(NamedTuple):
    """How a value is written, as far as that bears on the format of its column."""

    name: str
    orders: tuple[str, ...] = ORDERS
    """Those in which it is a date."""
    is_ambiguous: bool = False
    """Whether the day or the month may come first, and the dates differ."""
    has_short_year: bool = False
    unknown_zone: str | None = None


class Reading(NamedTuple):
    """Seconds since 1970 on the local clock in each of the `ORDERS`, or `NO_TIME`."""

    kind: Kind
    day_first: int = NO_TIME
    month_first: int = NO_TIME
    year_first: int = NO_TIME
    offset: int = 0
    """The seconds by which that clock is ahead of UTC."""
    unix: int = NO_TIME
    """What the value means if its column holds Unix times."""


class _FixedCentury(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if century_specified or year >= 100 else _full_year(year)


def read_date(text: str, pattern: str | None) -> Reading:
    if _BLANK.fullmatch(text):
        return Reading(Kind(BLANK, ()))
    try:
        if pattern:
            return _certain(Kind(pattern, has_short_year="%y" in pattern), _strptime(text, pattern))
        if number := _NUMBER.fullmatch(text):
            return _read_number(number[1], number[2] or "0")
        if re.match(r"\d{4}-(\d\d-|W)\d\d|\d{8}T", text):
            with suppress(ValueError):
                return _certain(Kind(ISO), datetime.fromisoformat(text))
        return _read_day_and_clock(text)
    except (ValueError, OverflowError):
        # Words such as "in press" say that there is no date, and not that the format is wrong.
        return Reading(Kind(UNREAD if re.search(r"\d", text) else WORDS, ()))


def _read_number(whole: str, fraction: str) -> Reading:
    """The number of digits tells years, Excel's day numbers, 20240131 and Unix times apart."""
    if len(whole) == 5:
        since = timedelta(seconds=round(float(f"{whole}.{fraction}") * 86_400))
        return _certain(Kind("Excel's day numbers"), _EXCEL_EPOCH + since)
    ticks = _TICKS_IN_A_SECOND.get(len(whole))
    unix = int(whole) // ticks if ticks else NO_TIME
    if (pattern := _COMPACT.get(len(whole))) and ("19" if ticks else "10") <= whole[:2] <= "21":
        with suppress(ValueError):
            return _certain(Kind(pattern), datetime.strptime(whole, pattern))._replace(unix=unix)
    if not ticks:
        raise ValueError(whole)
    return Reading(Kind(UNIX), unix, unix, unix)


def _read_day_and_clock(text: str) -> Reading:
    """Many values share a day, so the slow parsers see each day once, without its clock."""
    if (clock := _CLOCK.search(text)) is None:
        return _read_day(text)
    kind, *days = _read_day(f"{text[: clock.start()]} {text[clock.end() :]}")[:4]
    hour, minute, second, hours, minutes = (
        int(clock[part] or 0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    offset = 60 * (60 * hours + minutes) * (-1 if clock["sign"] == "-" else 1)
    if (zone := clock["zone"]) and not clock["sign"]:
        offset = int(3600 * _ZONE_HOURS.get(zone, 0))
        kind = kind if zone in _ZONE_HOURS else kind._replace(unknown_zone=zone)
    since = 60 * (60 * hour + minute) + second
    by_day, by_month, by_year = (day if day == NO_TIME else day + since for day in days)
    return Reading(kind, by_day, by_month, by_year, offset)


@lru_cache(maxsize=2**15)
def _read_day(text: str) -> Reading:
    for period, start in _STARTS_OF_PERIODS:
        text = re.sub(period, start, text, flags=re.I).strip(" ,./:-")
    if numbers := _THREE_NUMBERS.fullmatch(text):
        return _read_in_each_order(*numbers.groups())
    # What a value leaves out comes from the default: the first month and day, but never a year.
    day = parser.parse(text, _FixedCentury(), default=datetime(4, 1, 1), ignoretz=True)
    if day.year < 1000:
        raise ValueError(text)
    name = "month names and numbers" if re.search("[a-z]{3}", text, re.I) else YEAR_FIRST
    if re.match(r"\d\d?\D\d{4}", text):
        name = MONTH_FIRST
    return _certain(Kind(name, has_short_year=str(day.year) not in text), day)


def _read_in_each_order(first: str, separator: str, second: str, third: str, rest: str) -> Reading:
    is_short, days = len(third) == 2, dict.fromkeys(ORDERS, NO_TIME)
    for order, pattern in zip(ORDERS, _PATTERNS, strict=True):
        with suppress(ValueError):
            pattern = pattern.format(year="%y" if is_short else "%Y")
            days[order] = _seconds(_strptime(f"{first} {second} {third}", pattern))
    orders = tuple(order for order in ORDERS if days[order] != NO_TIME)
    if not orders or re.search(r"\d", rest):
        raise ValueError(first)
    # Those who write dates with dots put the day first.
    is_ambiguous = orders[:2] == ORDERS[:2] and int(first) != int(second) and separator != "."
    return Reading(Kind(NUMERIC, orders, is_ambiguous, is_short), *days.values())


def _strptime(text: str, pattern: str) -> datetime:
    time = datetime.strptime(text, pattern)
    return time.replace(year=_full_year(time.year)) if "%y" in pattern else time


def _full_year(year: int) -> int:
    return FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100


def _certain(kind: Kind, time: datetime) -> Reading:
    seconds, offset = _seconds(time), time.utcoffset() or timedelta()
    return Reading(kind, seconds, seconds, seconds, int(offset.total_seconds()))


def _seconds(time: datetime) -> int:
    return (time.replace(tzinfo=None) - _EPOCH) // timedelta(seconds=1)
