import gc

import pytest

from dskclust._importing import uncollected


def test_the_collector_is_left_as_it_was_and_still_finds_garbage():
    with pytest.raises(ImportError), uncollected():  # noqa: PT012
        cycle = []
        cycle.append(cycle)
        raise ImportError
    del cycle
    assert gc.isenabled()
    assert gc.collect() > 0

    gc.disable()
    try:
        with uncollected():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()
