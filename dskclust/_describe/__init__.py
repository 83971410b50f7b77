"""What each topic is about: summaries made out of core, and the tables drawn from them.

A *leaf* is a subtopic, the smallest group of the tree. Every topic is a set of leaves.

`tally_block` sums a block by leaf, `summarize` adds what a sample of the documents tells, and
`describe` draws tables for any levels and names from that summary alone.
"""

from dskclust._describe.census import Census, add_censuses, census_of
from dskclust._describe.description import CSV_FILES, Description, describe
from dskclust._describe.disclosure import may_show, without_text
from dskclust._describe.merging import merge_summaries, scaled_to
from dskclust._describe.repeats import Repeats, copy_keys
from dskclust._describe.sizes import size_in_words
from dskclust._describe.spreadsheet import as_cell, write_csv
from dskclust._describe.summary import Summary
from dskclust._describe.tally import Tally, add_tallies, tally_block
from dskclust._describe.wording.names import Names
from dskclust._describe.wording.words import Words

__all__ = [
    "CSV_FILES",
    "Census",
    "Description",
    "Names",
    "Repeats",
    "Summary",
    "Tally",
    "Words",
    "add_censuses",
    "add_tallies",
    "as_cell",
    "census_of",
    "copy_keys",
    "describe",
    "may_show",
    "merge_summaries",
    "scaled_to",
    "size_in_words",
    "tally_block",
    "without_text",
    "write_csv",
]
