"""When two spellings are one name."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

_LISTED = 20


def name_key(name: object) -> str:
    """What is left without case, spaces and underscores: `Lost card` is `lost_card` and `LostCard`.

    Other signs count, since they are all that tells `C` from `C++`.
    """
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(folded.replace("_", " ").split())


def unknown_names(typed: Iterable[str], names: Iterable[str]) -> str:
    """List those of `typed` that are none of the `names`, each with the nearest. Blank if none."""
    known = {name_key(name): name for name in names}
    unknown = sorted(name for name in typed if name_key(name) not in known)
    listed = [
        f"{name!r} (nearest: {known[get_close_matches(name_key(name), known, 1, 0)[0]]!r})"
        for name in unknown[:_LISTED]
    ]
    return ", ".join(listed) + (f" and {len(unknown) - _LISTED:,} more" * (len(unknown) > _LISTED))
