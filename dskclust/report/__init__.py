"""HTML views of a clustering: a report in one offline file, and a table for notebooks."""

from dskclust.report._render import render_report, render_summary

__all__ = ["render_report", "render_summary"]
