"""Names of columns: matching them, and what the usual ones say about a column."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

INDEX, FILE, FOLDER = "(index)", "(file)", "(folder)"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# AB, TI and UT are tags of RIS, Web of Science and PubMed.
BODIES = _words(
    "text body content contents document abstract message description article review sentence "
    "tweet selftext narrative ab"
)
REMARKS = _words("comment comments feedback summary verbatim transcript")
TITLES = ("title", "headline", "subject", "ti", "short description", "summary", "titel", "betreff",
          "titre", "objet", "título", "titolo", "asunto", "заголовок", "标题", "件名")  # fmt: skip
"""In order of preference."""
KEYS = _words("id key uuid guid pmid eid ut doi number no #")
_RECORDS = _words(
    "article document doc paper post thread topic review ticket issue case incident complaint "
    "question submission message msg comment tweet response respondent record row item request "
    "email news unique wos pubmed accession feedback entry story bug report"
)
_METADATA = _words(
    "references cited citation cr author authors affiliations address addresses keywords tags "
    "funding copyright license disclaimer reply developer user profile url link html type name "
    "blocks attachments"
)


def plain(name: Any) -> str:
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def listed(names: Any) -> list[str]:
    """Turn no name, one name or several into a list."""
    if names is None:
        return []
    return [str(name) for name in names] if isinstance(names, list | tuple) else [str(names)]


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:30])
    return shown + (f" and {len(names) - 30} more" if len(names) > 30 else "")


def matching(name: str, names: Sequence[str]) -> str | None:
    """Match a name exactly, else in any letter case."""
    return name if name in names else next((n for n in names if plain(n) == plain(name)), None)


def find_column(name: str, names: Sequence[str], source: str) -> str:
    found = matching(name, names)
    if found is None:
        raise ValueError(f"{source} has no column {name!r}. Its columns are {listing(names)}.")
    return found


def numbered(names: Sequence[str]) -> list[str]:
    """Tell repeated names apart as pandas does: Comment, Comment.1, Comment.2."""
    result: dict[str, None] = {}
    counts: dict[str, int] = {}
    for name in names:
        own = name
        while own in result:
            counts[name] = counts.get(name, 0) + 1
            own = f"{name}.{counts[name]}"
        result[own] = None
    return list(result)


def repeats_of(name: str, names: Sequence[str]) -> list[str]:
    """The column `name`, and those that had the same name before they were numbered."""
    return [other for other in names if re.fullmatch(rf"{re.escape(name)}(\.\d+)?", other)]


def has_names(cells: Sequence[str], wanted: Sequence[str]) -> bool:
    """Tell a header by a name that the user gave, or else by a usual one."""
    names = set(map(plain, wanted)) or {"id", "comment", *BODIES}
    return any(plain(cell) in names for cell in cells)


def words_of(name: str) -> list[str]:
    """Split "Issue key", "review_text" and "ResponseId" alike."""
    return re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_metadata(name: str) -> bool:
    """Whether the name is that of metadata, such as a document's references or authors."""
    return not _METADATA.isdisjoint(words_of(name))


def bare_name(name: str) -> str:
    """The name without words for the record itself: "Ticket title" is a title, "Job title" not."""
    if is_metadata(name):
        return name
    return " ".join(word for word in words_of(name.rpartition(".")[2]) if word not in _RECORDS)
