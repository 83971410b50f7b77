import ast
from pathlib import Path

import pytest

import dskclust as dc


def test_type_checkers_see_the_same_names_as_python():
    tree = ast.parse(Path(dc.__file__).read_text())
    (block,) = (node.body for node in tree.body if isinstance(node, ast.If))
    static = {}
    exec(compile(ast.Module(block, []), "imports", "exec"), static)
    for name in dc.__all__:
        assert getattr(dc, name) is static[name]
    assert set(dc._HOMES) <= set(dir(dc))
    with pytest.raises(AttributeError, match="no attribute 'clutser'"):
        dc.clutser  # noqa: B018
