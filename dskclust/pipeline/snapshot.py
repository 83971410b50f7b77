"""All that a `Result` holds, as one immutable value."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from dskclust.io import Documents
from dskclust.pipeline.changes import Changes
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.labelling.counted import LabelledInput
from dskclust.pipeline.labelling.history import History
from dskclust.pipeline.labelling.labels import Labels
from dskclust.pipeline.model import TopicModel
from dskclust.pipeline.refitting.matches import Matches


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A model, and what is known of its documents. Every edit and update makes a new one."""

    model: TopicModel
    labels: Labels | None
    """Those of the latest input. None if `model/` was loaded alone."""
    history: History
    changes: Changes | None = None
    """What the latest update did, until the topics are regrouped."""
    documents: Documents | None = None
    """The latest input, unless this was loaded."""
    index: Any = None
    """The index of that input, if it came from pandas."""
    given_method: Any = None
    """The name or estimator that the user gave as `method`."""
    matches: Matches | None = None
    """How the fit's clusters continued those of the result that it was like."""

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.require_labels().to_pandas()

    def require_labels(self) -> Labels:
        if self.labels is None:
            raise ValueError("A model alone has no labels. Load the folder that holds model/.")
        return self.labels

    def documents_in(self, source: Any, columns: dict[str, Any], dated: bool = False) -> Documents:
        """Open `source`. If it is None, give the latest input."""
        documents = (
            self.documents
            if source is None
            else self.model.open(source, columns, dated=dated).documents
        )
        if documents is None:
            self.model.check_has_text()
            raise ValueError("A loaded result does not hold its documents. Give them as source=.")
        return documents

    def labelled(self, source: Any, columns: dict[str, Any]) -> LabelledInput:
        """Open `source` as `documents_in` does, and find its rows in the history."""
        return LabelledInput.of(self.model, self.history, self.documents_in(source, columns))

    def with_topics(self, topics: Topics) -> "Snapshot":
        is_regrouped = topics.levels is not self.model.topics.levels
        return replace(
            self,
            model=replace(self.model, topics=topics),
            labels=self.labels and self.labels.under(topics),
            changes=None if is_regrouped else self.changes,
            matches=None if is_regrouped else self.matches,
        )
