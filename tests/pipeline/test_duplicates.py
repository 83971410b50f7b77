"""Copies are found, in any order or split, and chains and floods do no harm."""

from uuid import UUID

import dask
import numpy as np
import pandas as pd
import pytest

import dskclust as dc
from dskclust._cli.running import run
from dskclust._runtime import lookup
from dskclust.io import as_documents
from dskclust.pipeline.duplicates import table

WORDS = [f"w{i}" for i in range(5000)]
HAN = [chr(0x4E00 + i) for i in range(3000)]
THAI = [chr(0x0E01 + i) for i in range(20)]


def edited(words, n_edits, rng, vocabulary=WORDS):
    words = words.copy()
    words[rng.choice(len(words), n_edits, replace=False)] = rng.choice(vocabulary, n_edits)
    return words


def jaccard(*texts):
    one, other = ({*zip(w, w[1:], w[2:], strict=False)} for w in map(str.split, texts))
    return len(one & other) / len(one | other)


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(lookup, "PART_ROWS", 60)
    with dask.config.set({"dskclust.block-size": 20_000}):
        yield


@pytest.fixture(scope="module")
def chain():
    """Each text is a small edit of the one before, and is there twice."""
    rng = np.random.default_rng(0)
    texts = [rng.choice(WORDS, 80)]
    for _ in range(150):
        texts.append(edited(texts[-1], 1, rng))
    return pd.DataFrame({"id": [f"d{i}" for i in range(302)], "text": [*map(" ".join, texts)] * 2})


@pytest.mark.parametrize(
    ("vocabulary", "space", "length"), [(WORDS, " ", 80), (HAN, "", 80), (THAI, "", 8000)]
)
def test_copies_are_found_and_nothing_else(vocabulary, space, length):
    rng = np.random.default_rng(0)
    originals = rng.choice(vocabulary, (30, length))
    copies = [space.join(edited(words, 3, rng, vocabulary)).upper() for words in originals]
    found = dc.duplicates([*map(space.join, originals), *copies]).duplicate_of.tolist()
    assert found[:30] == found[30:]
    assert len(set(found)) == 30


def test_short_texts_must_be_equal_and_blank_ones_stay_apart():
    texts = ["Große Tür", " GROSSE\u00a0 TÜR", "plan A", "plan B", "👍", "👍", "👎", "", " ", None]
    groups = pd.factorize(dc.duplicates(texts).duplicate_of)[0]
    assert groups.tolist() == [0, 0, 1, 2, 3, 3, 4, 5, 6, 7]
    assert dc.duplicates(["", ""]).duplicate_of.tolist() == [0, 1]


def test_a_chain_of_edits_joins_no_unrelated_texts(chain):
    found, texts = dc.duplicates(chain), chain.set_index("id").text
    assert min(map(jaccard, texts, texts[found.duplicate_of])) > 1 / 3
    assert found.duplicate_of[:151].tolist() == found.duplicate_of[151:].tolist()
    assert set(found.duplicate_of) == set(found.id[found.id == found.duplicate_of])
    assert found.duplicate_of.nunique() < 30


def test_order_and_split_change_nothing(chain, request):
    whole = dc.duplicates(chain)
    request.getfixturevalue("small_parts")
    shuffled = chain.sample(frac=1, random_state=0)
    documents = as_documents(shuffled)
    assert len(documents.blocks().slots) > 3
    found = dc.duplicates(shuffled)
    pd.testing.assert_frame_equal(found.sort_index(), whole)


def test_a_flood_of_one_template_is_one_group(small_parts):
    template = " ".join(WORDS[:60])
    found = dc.duplicates([f"{template} order {i}00" for i in range(400)])
    assert found.duplicate_of.nunique() == 1


def test_the_command_resumes_and_guards_its_output(chain, tmp_path, monkeypatch, capsys):
    chain.to_parquet(source := tmp_path / "chain.parquet")
    command = ["duplicates", str(source), "-o", str(output := tmp_path / "copies.csv")]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(table, "replacing", interrupt)
        assert run(command) == 130
    assert run(command) == 0
    assert "Resuming" in capsys.readouterr().err
    assert pd.read_csv(output).values.tolist() == dc.duplicates(chain).values.tolist()
    assert run(command) == 1
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize("ids", [[7, 8], ["a", "b"], [b"\xff", b"a"], [UUID(int=255), UUID(int=1)]])
def test_ids_of_any_type_choose_the_representative(ids):
    frame = pd.DataFrame({"id": ids, "text": "red fox"})
    found = [dc.duplicates(rows, id_column="id").duplicate_of for rows in (frame, frame[::-1])]
    assert len({*found[0], *found[1]}) == 1


def test_a_matrix_is_refused():
    with pytest.raises(ValueError, match="not a matrix"):
        dc.duplicates(np.eye(3))
