"""Whatever a released version saved opens whole, and answers as it did."""

import json
import shutil
import tarfile
from pathlib import Path

import dask
import pytest

import dskclust as dc
from tests.store.cases import CASES, answers, text, texts


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture(scope="module", params=sorted(Path(__file__).parent.glob("format-*.tar.xz")))
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", CASES)
def test_it_answers_as_before_and_again_once_saved_anew(released, name, tmp_path):
    expected = json.loads((released / f"{name}.json").read_text())
    loaded = dc.load(released / name, **CASES[name].functions)
    loaded.save(tmp_path / name)
    for saved in (loaded, dc.load(tmp_path / name, **CASES[name].functions)):
        found = answers(name, saved)
        for key, values in expected.items():
            assert found[key] == pytest.approx(values, abs=1e-4), key


@pytest.mark.parametrize("name", ["dsnn", "rachet", "no-text", "updated", "cut-finer"])
def test_it_can_be_cut_updated_and_reported(released, name):
    result = dc.load(released / name)
    updated = result.cut(2).update(texts(12, 3))
    assert updated.description.n_documents == result.description.n_documents + 12
    assert updated.clusters["keywords"][0][0] in updated.report()


def test_its_documents_can_be_exported_and_no_others(released, tmp_path):
    result = dc.load(released / "dsnn")
    assert result.export(tmp_path / "a.csv", text(90, 0)) == 92
    with pytest.raises(ValueError, match="its texts differ"):
        result.export(tmp_path / "b.csv", text(90, 0)[::-1])


def test_an_update_in_place_keeps_its_labels(released, tmp_path):
    out = shutil.copytree(released / "dsnn", tmp_path / "out")
    before = (out / "labels.parquet").read_bytes()
    dc.load(out).update(texts(12, 3), output=out, overwrite=True)
    assert (out / "earlier/labels-1.parquet").read_bytes() == before
