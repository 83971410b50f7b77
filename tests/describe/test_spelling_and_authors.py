import pytest

from tests.describe.corpus import FOOD, SKY, SPORT, described, generate, summary_of


def keywords(texts, leaves):
    return described(summary_of(texts, leaves)).clusters["keywords"].tolist()


def sky_keywords(form):
    """The keywords of a topic whose every text is put in `form`."""
    texts, leaves = generate([SKY, FOOD, SPORT])
    texts[:40] = [form.format(text=text, n=i + 1) for i, text in enumerate(texts[:40])]
    return keywords(texts, leaves)[0]


@pytest.mark.parametrize(
    "form",
    [
        "aq@tundra.example (Ada Quill) writes:\n{text}",
        "Ada Quill wrote:\n{text}",
        "Ada B. Quill <aq@tundra.example> writes:\n{text}",
        "{text}\n-- \nAda Quill",
        "{text}\nKind regards,\nAda",
        "Fri, {n} Mar: {text}",
        "{text}, $f$",
    ],
)
def test_authors_dates_and_variables_are_no_keywords(form):
    words = set(" ".join(sky_keywords(form)).split())
    assert words.isdisjoint({"ada", "quill", "b", "fri", "mar", "f"})
    assert "galaxy" in words


def test_a_person_who_is_written_about_is_a_keyword():
    texts, leaves = generate([[*SKY[:3], "Edwin Hubble"], FOOD])
    texts[0] = f"Edwin Hubble wrote:\n{texts[0]}"
    assert "edwin hubble" in keywords(texts, leaves)[0]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"Schr\"odinger operators", "schrödinger operators"),
        (r"Schr{\"o}dinger", "schrödinger"),
        (r"K\"{a}hler", "kähler"),
        (r"Poincar\'e", "poincaré"),
        (r"Erd\H{o}s", "erdős"),
        ("Fußgänger", "fußgänger"),
        ("Lehrer*innen", "lehrer*innen"),
        ('הרמטכ"ל', 'הרמטכ"ל'),
    ],
)
def test_words_are_shown_whole_and_as_written(written, shown):
    others = ["galaxy", "orbit", "comet"]
    found = keywords(*generate([[written, *others], FOOD], filler=["the", "of"]))[0]
    assert set(found) == {shown, *others}


def test_a_thai_phrase_does_not_end_inside_a_syllable():
    topics = [["ธนาคาร", "บัญชี", "บัตรเครดิต"], ["สถานี", "ผู้โดยสาร", "รถไฟฟ้า"]]
    texts, leaves = generate(topics, filler=["และ", "ครับ"], separator="")
    texts[::3] = [f"ฉันมีปัญหากับ{text}" for text in texts[::3]]
    found = [word for words in keywords(texts, leaves) for word in words]
    assert "ธนาคาร" in " ".join(found)
    assert not any(word.endswith("กั") for word in found)
