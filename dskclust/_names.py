"""When two spellings are one name."""

import unicodedata


def name_key(name: object) -> str:
    """What is left without case, spaces and underscores: `Lost card` is `lost_card` and `LostCard`.

    Other signs count, since they are all that tells `C` from `C++`.
    """
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return "".join(folded.replace("_", " ").split())
