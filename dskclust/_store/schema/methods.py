"""The saved records of methods, their models and their estimators."""

from typing import Any, Literal, TypeAlias, TypedDict

import scipy.sparse as sp

from dskclust._numeric.matrix import Block, Floats, Ints


class MethodRecord(TypedDict):
    """`name` is a value of ``method=``, and `parameters` have their documented names."""

    name: str
    parameters: dict[str, Any]


class RepeatsRecord(TypedDict):
    """The documents in each leaf and, for each repeat of the fit, in each leaf and group of it."""

    sizes: Floats
    overlaps: list[sp.csr_array]


class LevelsRecord(TypedDict):
    """A SciPy linkage over the leaves, and each leaf's ids."""

    linkage: Floats
    clusters: Ints
    themes: Ints
    repeats: RepeatsRecord | None


class _AnyModel(TypedDict):
    levels: LevelsRecord
    n_features: int


class SpaceRecord(TypedDict):
    """`name` is "terms", "directions" or "joint", whose rows hold a vector and then terms.

    `smoothing` is the corpus's share in a term profile, and grows among over `many_groups`.
    `prior_mass` is further corpus mass in each.
    `center` is taken from each unit vector.
    """

    name: str
    smoothing: float | None
    many_groups: int | None
    prior_mass: float | None
    center: Floats | None


class PinsRecord(TypedDict):
    """Sorted hashes of rows under `seed`, and the profile that each of those rows is given."""

    seed: int
    keys: Ints
    profiles: Ints


class AdjustmentRecord(TypedDict):
    """What labels have taught: `weights` for pairs of a column and a group, placed by a hash.

    For each profile that there was: its group, and further profiles that its rows may go to.
    """

    groups: Ints
    detours: Ints
    weights: Floats


class ProfilesRecord(_AnyModel):
    """Each array from `sums` to `families` has a row for each profile.

    A profile gives its rows to one of `leaves`, and is reached through one of `branches`.
    Profiles with the same number in `families` do not count as each other's runner-up.
    """

    kind: Literal["profiles"]
    space: SpaceRecord
    idf: Floats | None
    column_weights: Floats
    sums: sp.csr_array
    sizes: Floats
    masses: Floats
    offsets: Floats
    leaves: Ints
    branches: Ints
    families: Ints
    pins: PinsRecord | None
    threshold: float
    typical_score: float
    typical_margin: float
    weak_evidence: float | None
    sure_score: float | None
    bytes_sent: int
    adjustments: list[AdjustmentRecord]
    assigns_all: bool
    waiting: sp.csr_array | None


class ShapesRecord(_AnyModel):
    """For each prototype: its leaf, the cluster that the fit gave it, and its reach."""

    kind: Literal["shapes"]
    prototypes: Block
    leaves: Ints
    groups: Ints
    reach: Floats


class ClassicDSNNRecord(_AnyModel):
    """The master's core points, what it made of its sample, and the values used."""

    kind: Literal["classic-dsnn"]
    core_rows: Block
    core_labels: Ints
    metric: str
    mutual: bool
    labels: Ints
    core_sample_indices: Ints
    sample_indices: Ints
    sample_labels: Ints
    n_partitions: int
    n_neighbors: int
    min_shared: int
    min_samples: int
    master_n_neighbors: int
    master_min_shared: int
    master_min_samples: int


class SNNRecord(_AnyModel):
    kind: Literal["snn"]
    labels: Ints
    core_sample_indices: Ints
    n_neighbors: int
    min_shared: int
    min_samples: int


class KMeansRecord(_AnyModel):
    kind: Literal["kmeans"]
    centers: Floats
    spherical: bool
    labels: Ints
    inertia: float
    n_steps: int


class BisectionRecord(_AnyModel):
    kind: Literal["bisection"]
    labels: Ints


ModelRecord: TypeAlias = (
    ProfilesRecord | ShapesRecord | ClassicDSNNRecord | SNNRecord | KMeansRecord | BisectionRecord
)


class RowsRecord(TypedDict):
    """What `DSNN.fit` and `RACHET.fit` keep of each row."""

    leaves: Ints
    confidence: Floats
    core_sample_indices: Ints | None


class EstimatorRecord(TypedDict):
    """`model` is None before a fit."""

    method: MethodRecord
    model: ModelRecord | None
    rows: RowsRecord | None
    feature_names: list[str] | None
