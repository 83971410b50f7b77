"""What every method is: settings that check themselves, and a way to fit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from dask.delayed import Delayed

from dskclust._methods.known import Known
from dskclust._methods.model import Assignment, Model
from dskclust._numeric import tree
from dskclust._numeric.matrix import Ints
from dskclust._parameters import check_choice, check_count, check_positive, option
from dskclust._runtime import Stage, constant
from dskclust._runtime.blocks import RowBlocks
from dskclust._runtime.cluster.sites import at_sites
from dskclust._store.schema.methods import MethodRecord
from dskclust.neighbors import METRICS

_USUAL_NEIGHBORS = 30


@dataclass(frozen=True)
class Fit:
    """A model, and a lazy `Assignment` for each block that it was fitted on.

    `core_rows` finds the rows that are core points. It costs a pass, so it is left to be called.
    The first clusters are the `known_groups`. Those `without_evidence` drew no row.
    """

    model: Model
    parts: Sequence[Delayed]
    core_rows: Callable[[], Ints] | None = None
    known_groups: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    without_evidence: Sequence[int] = ()

    @classmethod
    def of_leaves(cls, model: Model, leaves: Ints, blocks: RowBlocks) -> "Fit":
        """The fit of a method that has every row's leaf in memory."""
        pieces = np.split(leaves, blocks.offsets[1:])
        return cls(model, [constant(Assignment.certain(piece)) for piece in pieces])


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """The fields are the parameters of the method's estimator, and `holds` says what X holds."""

    name: ClassVar[str]
    can_update: ClassVar[bool] = False

    holds: str = "auto"

    def __post_init__(self) -> None:
        check_choice("holds", self.holds, ("auto", "counts", "vectors"))

    @property
    @abstractmethod
    def title(self) -> str:
        """The method's name in a report."""

    @property
    @abstractmethod
    def takes(self) -> Literal["counts", "tfidf", "points"]:
        """What to make of text. "points" is tf-idf too, but a matrix must then stay as it is."""

    @property
    def on_sites(self) -> bool:
        """Whether the input's own blocks are the partitions."""
        return False

    @property
    def learns_from(self) -> int | None:
        """About how many distinct rows a fit needs, if it would only assign any others."""
        return None

    @abstractmethod
    def fit(self, blocks: RowBlocks) -> Fit:
        """Cluster the rows."""

    def update(self, model: Model, blocks: RowBlocks, keep_rows: bool = True) -> Fit:
        """Add rows to a model. Its leaves and clusters keep their ids."""
        raise ValueError("Only adaptive dsnn and rachet models, by cosine, can be updated.")

    @property
    def can_be_taught(self) -> bool:
        return False

    def check_can_be_taught(self) -> None:
        if not self.can_be_taught:
            raise ValueError(
                "Categories, labels, corrections and earlier results need the default method: "
                "adaptive dsnn, by cosine, with shuffle=True."
            )

    def fit_known(self, blocks: RowBlocks, known: Known, pin: bool = False) -> Fit:
        """Cluster the rows around known groups. With `pin`, labelled rows keep theirs for good."""
        raise NotImplementedError

    def teach(self, model: Model, blocks: RowBlocks, labels: Sequence[Delayed]) -> Model:
        """The same leaves, after some rows were given clusters. `labels` are as in `Known`."""
        raise NotImplementedError

    def rows_to_review(
        self, model: Model, blocks: RowBlocks, n: int, labels: Sequence[Delayed]
    ) -> Ints:
        """The `n` rows without `labels` from whose labels `teach` would learn most, best first."""
        raise NotImplementedError

    def to_record(self) -> MethodRecord:
        return {"name": self.name, "parameters": dict(vars(self))}


@dataclass(frozen=True, kw_only=True)
class MetricMethod(Method):
    """A method that compares rows as they are, by either metric."""

    metric: str = "cosine"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("metric", self.metric, METRICS)

    @property
    def takes(self) -> Literal["tfidf", "points"]:
        return "tfidf" if self.metric == "cosine" else "points"


@dataclass(frozen=True, kw_only=True)
class PartitionedMethod(Method):
    """D-SNN or RACHET, in any variant."""

    variant: str = "adaptive"
    n_partitions: int | str = "auto"
    n_neighbors: int | str = "auto"
    shuffle: bool = True
    random_state: Any = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_partitions", self.n_partitions, also=("auto",))
        check_count("n_neighbors", self.n_neighbors, also=("auto",))
        check_choice("shuffle", self.shuffle, (True, False))

    @property
    def title(self) -> str:
        return f"{self.name.upper()}, {self.variant}"

    @property
    def on_sites(self) -> bool:
        return not self.shuffle

    def placed(self, blocks: RowBlocks) -> RowBlocks:
        """The blocks, each pinned to the worker that holds it if they are sites."""
        return at_sites(blocks) if self.on_sites else blocks

    def partition_count(self, usual: int, n_rows: int) -> int:
        return min(usual if self.n_partitions == "auto" else int(self.n_partitions), n_rows)


@dataclass(frozen=True, kw_only=True)
class TreeMethod(PartitionedMethod):
    """A method that builds a tree, and finds the number of clusters unless it is given."""

    n_clusters: int | None = None
    granularity: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("n_clusters", self.n_clusters, also=(None,))
        check_positive("granularity", self.granularity)
        if self.n_clusters is not None and self.granularity != 1:
            raise ValueError(
                f"Give {option('n_clusters')} or {option('granularity')}, not both: "
                "each sets the count."
            )

    @property
    def k(self) -> int:
        """The neighbours of each point."""
        return _USUAL_NEIGHBORS if self.n_neighbors == "auto" else int(self.n_neighbors)

    def scaled(self, found: int, most: int) -> int:
        """The number of clusters to make, where the data suggests `found`."""
        return self.n_clusters or int(np.clip(round(found * self.granularity), 1, max(1, most)))


@dataclass(frozen=True, kw_only=True)
class RachetMethod(TreeMethod):
    """Either variant of RACHET."""

    name = "rachet"

    linkage: str = "average"
    n_leaves: int | str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("linkage", self.linkage, tree.METHODS)
        check_count("n_leaves", self.n_leaves, least=self.n_clusters or 1, also=("auto",))


def seed_from(random_state: Any) -> int:
    """One integer from which every task derives its own random numbers, as scikit-learn draws."""
    if random_state is None:
        return int(np.random.randint(2**31))  # noqa: NPY002
    if not isinstance(random_state, np.random.RandomState):
        check_count("random_state", random_state, least=0, also=(None,))
        random_state = np.random.RandomState(random_state)
    return int(random_state.randint(2**31))


def check_enough(n_clusters: int | None, count: int, what: str, n_rows: int) -> None:
    if n_clusters and n_clusters > count:
        raise ValueError(
            f"{option('n_clusters', n_clusters)}, but there are only {count} {what} "
            f"(n_samples={n_rows}). Ask for {count} or fewer."
        )


def find_core_rows(keys: Sequence[Delayed], core_keys: Sequence[Delayed]) -> Ints:
    """The rows whose content keys are among those of the core points."""
    stage = Stage("find_core_points", "find core points")
    every, core = stage.gather(keys), stage.gather(core_keys)
    return np.flatnonzero(np.isin(np.concatenate(every), np.concatenate(core), kind="sort"))
