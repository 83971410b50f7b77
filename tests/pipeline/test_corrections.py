import pandas as pd
import pytest

import dskclust as dc
from dskclust._cli.running import run


@pytest.fixture(scope="module")
def frame(many):
    days = [f"2025-01-{1 + n % 28:02}" for n in range(len(many))]
    return pd.DataFrame({"id": [f"{n:04}" for n in range(len(many))], "text": many, "day": days})


@pytest.fixture(scope="module")
def fitted(frame):
    return dc.cluster(frame[:600], time_column="day").rename({0: "Lost card"})


@pytest.mark.parametrize("is_updated", [False, True])
def test_corrections_hold_and_no_count_is_lost(fitted, frame, tmp_path, is_updated):
    source = frame[500:] if is_updated else frame[:600]
    before = fitted.update(source) if is_updated else fitted
    sheet = before.review(20, output=tmp_path / "review.xlsx").assign(correction="lost_card")
    before.correct(sheet.astype({"id": float}), output=tmp_path / "out")
    after = dc.load(tmp_path / "out")
    assert (after.labels[sheet["id"]] == 0).all()
    assert after.predict(source).tolist() == after.labels.tolist()
    assert after.description.n_documents == before.description.n_documents
    assert after.trends["size"].sum() == after.description.n_documents
    gain = (after.labels == 0).sum() - (before.labels == 0).sum()
    assert after.clusters["size"][0] - before.clusters["size"][0] == gain > 0
    assert not set(after.review(20, source=source)["id"]) & set(sheet["id"])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "1", "correction": "Lost crad"}, "nearest: 'Lost card'"),
        ({"id": "9999", "correction": "Lost card"}, "lacks 1 of"),
        ({"id": "1", "text": "other", "correction": "Lost card"}, "not that document's"),
        ({"id": "1", "correction": " "}, "is empty"),
    ],
)
def test_a_bad_sheet_is_refused(fitted, row, message):
    with pytest.raises(ValueError, match=message):
        fitted.correct(pd.DataFrame([row]))


def test_unknown_words_lower_the_confidence_after_a_correction_too(frame):
    source = frame[:600].copy()
    source.loc[5, "text"] += " " + " ".join(f"qx{a}{b}zv" for a in "bcdfghjk" for b in "bcdfghjk")
    fitted = dc.cluster(source).rename({0: "Lost card"})
    after = fitted.correct(source[:2].assign(correction="Lost card"))
    assert after.table["confidence"][5] < 0.2
    assert after.table.equals(after.assign(source).to_pandas())


def test_copies_with_different_labels_all_get_the_commonest(frame, caplog):
    texts = [*frame["text"][:200], *[frame["text"][200]] * 3, " "]
    source = pd.DataFrame({"text": texts, "reason": [None] * 200 + ["A", "B", "B", "A"]})
    names = dc.cluster(source, label_column="reason").table["name"]
    assert names[200:203].tolist() == ["B"] * 3
    assert "Such texts: 1." in caplog.text
    assert "Blank documents cannot keep a label. Left out: 1." in caplog.text


def test_evaluate_leaves_out_corrected_documents(fitted, frame, tmp_path, capsys):
    fitted.correct(frame[:3].assign(correction="Lost card"), output=tmp_path / "out")
    frame[:10].assign(label="Lost card").to_csv(tmp_path / "coded.csv")
    assert run(["evaluate", str(tmp_path / "out"), str(tmp_path / "coded.csv")]) == 0
    assert "Documents scored: 7." in capsys.readouterr().out


def test_a_filled_sheet_is_never_replaced(fitted, tmp_path):
    (tmp_path / "review.csv").write_text("id,correction\n1,Lost card\n")
    with pytest.raises(FileExistsError, match="holds corrections"):
        fitted.review(output=tmp_path / "review.csv", overwrite=True)
