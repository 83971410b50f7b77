"""The methods of a `Result` that change its topics, and need no documents."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from dskclust._store import StrPath
from dskclust.pipeline.editing import naming
from dskclust.pipeline.editing.chat import Chat
from dskclust.pipeline.editing.sheets import Sheet, read_sheet, with_edits
from dskclust.pipeline.editing.titling import titled
from dskclust.pipeline.editing.topics import Topics
from dskclust.pipeline.inputs.sources import is_paths
from dskclust.pipeline.result.tables import Tables
from dskclust.pipeline.writing import folder
from dskclust.pipeline.writing.guard import Seen


class Edits(Tables):
    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Self:
        """Regroup the subtopics into `n_clusters` clusters, without fitting again.

        You can instead give a `height` from the `tree` table. Clusters and themes get new ids.
        """
        return self._with(self._model.topics.cut(n_clusters, height))

    def rename(
        self,
        names: Mapping[int, str | None] | naming.Namer | StrPath | Sequence[Path],
        *,
        level: str | None = None,
    ) -> Self:
        """Name clusters, or the topics of another `level`.

        Parameters
        ----------
        names : dict, function or path
            A dict maps ids to names, and the name None brings back the automatic one.

            A function is called for each topic as ``function(keywords, examples)``, with two lists
            of `str`. It returns the name, or None to leave the topic as it is.

            A path names an edited `clusters.csv`, `themes.csv` or `subtopics.csv`, whose moves and
            notes are applied too. For several files, give a list of `Path` objects.
        """
        if not is_paths(names):
            return self._with(naming.renamed(self._model.topics, names, level or "cluster"))
        paths: Any = names if isinstance(names, list | tuple) else [names]
        sheets = [read_sheet(path, level) for path in paths]
        # A file from the report may still hold marks, so a save must not replace it.
        taken_in = [sheet for sheet in sheets if isinstance(sheet, Sheet)]
        return self._with(with_edits(self._model, sheets), self._seen.with_sheets(taken_in))

    def name_with(
        self,
        model: str,
        *,
        api_base: str,
        send_text: bool = True,
        parallel_calls: int = 4,
        output: StrPath | None = None,
        overwrite: bool = False,
    ) -> Self:
        """Have a language model write a title and a description for each topic.

        Topics that you named are skipped, and so are those that `model` has already named.

        Parameters
        ----------
        model : str
            The language model's name on the server.
        api_base : str
            The URL of an OpenAI-compatible server. Any key in ``OPENAI_API_KEY`` is sent to it.
        send_text : bool, default True
            If false, only keywords are sent, and no example documents.
        parallel_calls : int, default 4
            How many calls to make at a time.
        output : path, optional
            A folder to save the result to. It is checked before the first call.
        """
        if output is not None:
            folder.check_folder(output, overwrite, self._model, self._seen)
        with closing(Chat(model, api_base, parallel_calls)) as chat:
            result = self._with(titled(self._model.topics, chat, send_text))
        if output is not None:
            result.save(output, overwrite=overwrite)
        return result

    def move(self, moves: Mapping[int, int], *, level: str = "cluster") -> Self:
        """Move clusters to other themes, or subtopics to other clusters.

        ``move({24: 3})`` puts cluster 24 in theme 3. A theme or cluster left empty disappears.
        """
        return self._with(self._model.topics.moved(dict(moves), level))

    def merge(self, ids: Iterable[int], *more: Iterable[int], level: str = "cluster") -> Self:
        """Join clusters or themes into one, which takes the lowest of their ids.

        To make several merges quickly, pass them all at once, as in ``merge([0, 1], [4, 7])``.
        """
        return self._with(self._model.topics.merged([ids, *more], level))

    def split(self, topic: int, into: int = 2, *, level: str = "cluster") -> Self:
        """Divide a cluster into groups of its subtopics, or a theme into groups of its clusters.

        `into` is the number of parts. The largest keeps the id, and the others get new ids.
        """
        return self._with(self._model.topics.split(topic, into, level))

    def hide_keywords(self, words: Iterable[str]) -> Self:
        """Keep words out of all keywords and automatic names. No label changes."""
        words = [words] if isinstance(words, str) else words
        return self._with(self._model.topics.hiding(words))

    def restyle(self, *, period: str | None = None, title: str | None = None) -> Self:
        """Change the `period` of the trends, or the `title` of the report.

        ``period="auto"`` and ``title=""`` bring back the defaults.
        """
        return self._with(self._model.topics.restyled(period, title))

    def _with(self, topics: Topics, seen: Seen | None = None) -> Self:
        return type(self)(self._snapshot.with_topics(topics), seen or self._seen)
