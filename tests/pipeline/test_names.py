from pathlib import Path

import pytest

import dskclust as dc


def test_type_checkers_see_the_same_names_as_python():
    stub = {}
    exec(Path(dc.__file__).with_suffix(".pyi").read_text(), stub)
    assert sorted(stub["__all__"]) == dir(dc)
    for name in dc.__all__:
        assert getattr(dc, name) is stub[name]
    with pytest.raises(AttributeError, match="no attribute 'clutser'"):
        dc.clutser  # noqa: B018
