"""HTML views of a clustering: a report in one offline file, and a table for notebooks."""

from dskclust.report._page import render_report
from dskclust.report._summary import render_summary

__all__ = ["render_report", "render_summary"]
