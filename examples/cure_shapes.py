"""The D-SNN paper's 2-D example: five shapes of uneven size, a bridge and noise.

Run ``python examples/cure_shapes.py [picture.png]``.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import dskclust as dc

# Centre, half-axes and number of points: a large disc, two ellipses and two small discs.
SHAPES = [
    ((-0.65, -0.45), (0.95, 0.95), 30_000),
    ((-0.95, 1.25), (0.65, 0.27), 11_000),
    ((0.85, 1.25), (0.65, 0.27), 11_000),
    ((1.15, -0.05), (0.27, 0.27), 7_800),
    ((1.15, -0.85), (0.27, 0.27), 7_800),
]


def cure_like(seed):
    """70,000 points after Guha, Rastogi and Shim. The bridge and the noise have class -1."""
    rng = np.random.default_rng(seed)
    parts = []
    for centre, axes, size in SHAPES:
        radius, angle = np.sqrt(rng.random(size)), rng.uniform(0, 2 * np.pi, size)
        parts.append(centre + np.c_[radius * np.cos(angle), radius * np.sin(angle)] * axes)
    bridge = rng.uniform((-0.3, 1.24), (0.2, 1.26), (200, 2))
    noise = rng.uniform((-1.9, -1.7), (1.9, 1.9), (2_200, 2))
    classes = np.repeat([0, 1, 2, 3, 4, -1], [size for *_, size in SHAPES] + [2_400])
    return np.vstack([*parts, bridge, noise]), classes


def main(picture="cure_shapes.png"):
    X, classes = cure_like(seed=0)
    # The paper's 90 neighbours can reach across the bridge, and then join the two ellipses.
    # Without `mutual`, the noise joins the nearest shape.
    model = dc.DSNN(
        variant="classic",
        metric="euclidean",
        n_partitions=8,
        n_neighbors=40,
        min_shared=10,
        min_samples=32,
        master_min_shared=15,
        master_min_samples=15,
        mutual=True,
        sample_fraction=0.3,
        random_state=0,
    )
    labels = model.fit_predict(X)
    ari = dc.metrics.ari(classes[classes >= 0], labels[classes >= 0])
    print(f"{labels.max() + 1} clusters, ARI {ari:.3f} on the points of the five shapes")

    figure, axes = plt.subplots(1, 2, figsize=(9, 4.7), layout="constrained")
    titles = "Generated: 70,000 points", f"Classic D-SNN, 8 partitions: ARI {ari:.3f}"
    for ax, shown, title in zip(axes, (classes, labels), titles, strict=True):
        colors = plt.colormaps["tab10"](shown % 10)
        colors[shown < 0] = (0.3, 0.3, 0.3, 1)
        ax.scatter(*X.T, c=colors, s=1.5, linewidths=0)
        ax.set(title=title, aspect="equal", xticks=[], yticks=[])
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
