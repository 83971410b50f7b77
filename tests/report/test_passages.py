"""The report of documents that were cut into passages."""

from tests.describe.corpus import described
from tests.describe.test_passages import passages, summarized


def test_a_passage_is_shown_within_its_document(show):
    frame = passages()
    frame["text"] = "<b>" + frame["text"]
    description = described(summarized(frame))
    page = show(description, "#cluster-0")
    size = page.locator("#details .figures dd").first.inner_text()
    assert float(size) == round(description.clusters["size"][0], 1)
    card = page.locator("#details .documents li").first
    own = frame[frame["id"] == int(card.locator(".id").inner_text())]
    row = own[own["text"] == description.clusters["examples"][0][0]].index[0]
    assert f"characters {own['start'][row]}\u2013{own['end'][row]}" in card.inner_text()
    around = own["text"].reindex([row - 1, row + 1]).dropna().tolist()
    assert [text.strip() for text in card.locator(".muted").all_inner_texts()] == around
    card.locator("a").click()
    assert page.locator("#opened h2").inner_text() == "Passage"
    assert own["text"][row] in page.locator("#opened .text").inner_text()
