"""What a person chooses about the look of the figures: their period, and the report's title."""

import logging
from dataclasses import replace

from dskclust._describe.summary import Summary
from dskclust._describe.trends import PERIODS
from dskclust._parameters import check_choice, option

logger = logging.getLogger("dskclust")
_AUTO = "auto"


def check_style(period: str | None, title: str | None, *, has_times: bool) -> None:
    if period is not None:
        check_choice("period", period, (*PERIODS, _AUTO))
        if not has_times:
            raise ValueError(f"{option('period')} needs a fit with {option('time_column')}.")
    if not isinstance(title, str | None):
        raise TypeError(f"{option('title')} must be a string, not {title!r}.")


def styled(summary: Summary, period: str | None, title: str | None) -> Summary:
    """None changes nothing. The period "auto" and a blank title bring back the defaults."""
    check_style(period, title, has_times=summary.timeline is not None)
    if title is not None:
        summary = replace(summary, title=title.strip() or None)
    if period is not None:
        summary = replace(summary, period=None if period == _AUTO else period)
        warn_of_coarser_period(summary)
    return summary


def warn_of_coarser_period(summary: Summary) -> None:
    timeline, period = summary.timeline, summary.period
    if period is None or timeline is None or not len(timeline.starts):
        return
    if (unit := timeline.shown(period).unit) != period:
        logger.warning(
            "The trends are by %s: the dates are too coarse, or span too long, to count by %s.",
            *(unit, period),
        )
