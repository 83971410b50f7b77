"""What each cluster is about: summaries made out of core, and the tables drawn from them."""

from dskclust._describe.description import Description, describe
from dskclust._describe.spreadsheet import write_csv
from dskclust._describe.summarize import summarize
from dskclust._describe.summary import Summary, merge_summaries

__all__ = ["Description", "Summary", "describe", "merge_summaries", "summarize", "write_csv"]
