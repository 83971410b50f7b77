import subprocess
import sys
from pathlib import Path

import pytest

import dskclust as dc


def test_type_checkers_see_the_same_names_as_python():
    stub = {"__package__": "dskclust"}
    exec(Path(dc.__file__).with_suffix(".pyi").read_text(), stub)
    assert sorted(stub["__all__"]) == sorted(dc.__all__)
    for name in [*dc.__all__, "io"]:
        assert getattr(dc, name) is stub[name]
    with pytest.raises(AttributeError, match="clutser"):
        dc.clutser  # noqa: B018


def test_every_method_fits_without_scikit_learn():
    program = """
import sys
from dskclust._methods import build_method
from dskclust._runtime.matrices import as_row_blocks
from tests.topics import topic_counts

blocks, two = as_row_blocks(topic_counts(200, 2)[0]), {"n_clusters": 2}
for name, parameters in [
    ("dsnn", {}), ("dsnn", {"variant": "classic"}), ("dsnn", {"metric": "euclidean"}),
    ("rachet", {}), ("rachet", {"variant": "classic"}),
    ("snn", {}), ("kmeans", two), ("bisection", two),
]:
    build_method(name, parameters).fit(blocks)
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[1])
