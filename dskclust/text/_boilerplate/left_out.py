"""The list of what was left out as boilerplate, for a person to check."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc

from dskclust._store.schema.text import LeftOutRecord
from dskclust.text._sample import TextSample
from dskclust.text._tokenizer import Tokenizer
from dskclust.text._tokens.markup import strip_quotes

_QUOTES = "(quoted replies)"


@dataclass(frozen=True)
class LeftOut:
    """Each repeated text that was left out, and the number of documents that it was left out of.

    Unless `keeps_text`, a text is described by its length alone. The numbers are estimates
    if the documents were too many to be read in full for this.

    Examples
    --------
    >>> LeftOut({"Sent from my phone": 12, "Kind regards": 40}).table()["text"]
    ['Kind regards', 'Sent from my phone']
    """

    documents: Mapping[str, int] = field(default_factory=dict)
    is_estimate: bool = False
    keeps_text: bool = False

    def table(self) -> dict[str, list[str] | list[int] | list[bool]]:
        """The columns of `boilerplate.csv`, with the commonest text first."""
        texts = sorted(self.documents, key=lambda text: (-self.documents[text], text))
        return {
            "text": texts,
            "documents": [self.documents[text] for text in texts],
            "is_estimate": [self.is_estimate] * len(texts),
        }

    def extended(self, tokenizer: Tokenizer, sample: TextSample, n_documents: int) -> Self:
        """Add what `tokenizer` leaves out of `n_documents` more, of which this is a sample."""
        found: Counter[str] = Counter()
        if len(tokenizer.boilerplate.windows):
            scan = tokenizer.scan(sample.texts)
            repeats = tokenizer.boilerplate.repeats_in(scan)
            texts = map(self._shown, repeats.texts(scan).to_pylist())
            for text, row in set(zip(texts, repeats.rows.tolist(), strict=True)):
                found[text] += int(sample.copies[row])
        if tokenizer.drops_quotes:
            quoting = np.asarray(pc.not_equal(strip_quotes(sample.texts), sample.texts))
            found[_QUOTES] = int(sample.copies[quoting].sum())
        added = replace(self, documents=found).scaled(n_documents / sample.copies.sum())
        return replace(added, documents=Counter(self.documents) + Counter(added.documents))

    def scaled(self, factor: float) -> Self:
        """For a collection that is `factor` times as large as what was read."""
        documents = {text: round(n * factor) for text, n in self.documents.items()}
        return replace(self, documents=documents, is_estimate=self.is_estimate or bool(factor != 1))

    def to_record(self) -> LeftOutRecord:
        texts = sorted(self.documents)
        return {
            "texts": texts,
            "documents": np.array([self.documents[text] for text in texts], np.int64),
            "is_estimate": self.is_estimate,
            "keeps_text": self.keeps_text,
        }

    @classmethod
    def from_record(cls, record: LeftOutRecord) -> Self:
        documents = dict(zip(record["texts"], record["documents"].tolist(), strict=True))
        return cls(documents, record["is_estimate"], record["keeps_text"])

    def _shown(self, text: str) -> str:
        """Texts that differ only in their numbers are one."""
        words = re.sub(r"\d+", "#", text).split()
        return " ".join(words) if self.keeps_text else f"(a {len(words)}-word text)"
