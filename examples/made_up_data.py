"""Write the made-up files that the guides in docs/ use, into the current folder.

Each text is a few phrases of its subject, among phrases that any text may have.
"""

import csv
import json
import random
from datetime import date, timedelta
from pathlib import Path

REQUESTS = {
    "card": "lost my card, card was stolen, freeze the card, stolen wallet, replacement card, "
    "lost wallet, block my card",
    "transfer": "transfer is pending, transfer never arrived, sent money abroad, wrong recipient, "
    "money transfer failed, recipient is waiting",
    "refund": "refund is missing, charged twice, merchant promised a refund, duplicate charge, "
    "refund the purchase, dispute the charge",
    "password": "forgot my password, password reset link, reset email expired, new password, "
    "password is rejected, login link",
    "code": "verification code, no text message, code never came, changed phone number, "
    "authenticator code, phone verification",
    "app": "app crashes on start, latest app update, blank screen, reinstalled the app, "
    "android update, screen freezes",
}
POLITE = "hello, please help, need an answer, thanks, urgent, since yesterday, kind regards"

CATEGORIES = """name,description,theme
Lost card,stolen or missing wallet,Cards
Transfer,,Money
Refund,a charge is disputed,Money
ResetPassword,,Access
"""

THREADS = {
    "baking": "sourdough starter, bread flour, oven temperature, dough rises, crust of the bread",
    "cycling": "bike chain, flat tyre, disc brakes, road bike, gears slip, bike commute",
    "garden": "tomato seedlings, compost heap, watering the seedlings, clay soil, tomato blight",
    "chess": "chess opening, queen sacrifice, rook endgame, blitz rating, chess puzzles",
    "flood": "river flood, sandbags, flood warning, bridge closed, river level, evacuation",
}
CHAT = "any advice, first post, last weekend, good idea, worked well, quick question, long story"

FIELDS = {
    "telescope, survey, luminosity, observations": {
        "exoplanet, planets, host star, orbit": [
            "transit spectroscopy, atmospheres, water vapour, clouds, hot jupiter",
            "radial velocity, doppler, planet mass, stellar jitter, spectrograph",
        ],
        "galaxies, redshift, halo, galactic": [
            "dark matter, rotation curves, lensing, dwarf satellites",
            "star formation, molecular gas, dust, starburst",
        ],
    },
    "cells, protein, mice, tissue": {
        "tumour, cancer, patients, therapy": [
            "immunotherapy, checkpoint, lymphocytes, antigen",
            "metastasis, invasion, migration, adhesion",
        ],
        "neurons, brain, cortex, synapses": [
            "memory, hippocampus, sleep, replay",
            "vision, retina, receptive fields, contrast",
        ],
    },
    "algorithm, benchmark, computation, software": {
        "neural network, training, learning, dataset": [
            "translation, language model, tokens, grammar",
            "images, segmentation, convolution, pixels",
        ],
        "security, attack, adversary, protocol": [
            "encryption, lattice, keys, signatures",
            "malware, fuzzing, exploits, sandbox",
        ],
    },
}
SCHOLARLY = "we show, new method, results suggest, previous work, we measure, in this paper"

rng = random.Random(0)


def text(*parts):
    """Take so many phrases from each list, and shuffle them."""
    phrases = [phrase for listed, n in parts for phrase in rng.sample(listed.split(", "), n)]
    rng.shuffle(phrases)
    return ", ".join(phrases).capitalize() + "."


def write_messages(path, first_ticket, counts):
    subjects = [subject for subject, count in counts.items() for _ in range(count)]
    rng.shuffle(subjects)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["ticket", "channel", "message"])
        for ticket, subject in enumerate(subjects, first_ticket):
            message = text((REQUESTS[subject], 3), (POLITE, 2))
            writer.writerow([f"T-{ticket}", rng.choice(["chat", "email"]), message])


def write_month(path, month, counts):
    subjects = [subject for subject, count in counts.items() for _ in range(count)]
    rng.shuffle(subjects)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["ticket", "opened", "channel", "message"])
        for number, subject in enumerate(subjects):
            day, channel = date(2026, month, rng.randint(1, 28)), rng.choice(["chat", "email"])
            message = text((REQUESTS[subject], 3), (POLITE, 2))
            writer.writerow([f"T-{month}{number:04}", day, channel, message])


def write_posts(path):
    """The flood comes in October, and mostly to one board."""
    with path.open("w", encoding="utf-8") as file:
        for number in range(2000):
            day, board = (
                date(2025, 1, 1) + timedelta(rng.randrange(365)),
                rng.choice(["north", "south"]),
            )
            flooded = day.month == 10 and rng.random() < (0.9 if board == "north" else 0.3)
            subject = "flood" if flooded else rng.choice(list(THREADS)[:-1])
            body = text((THREADS[subject], 3), (CHAT, 2))
            post = {"id": number, "posted": str(day), "board": board, "text": body}
            file.write(json.dumps(post) + "\n")


def write_papers(path):
    subjects = [
        (field, topic, subject)
        for field, topics in FIELDS.items()
        for topic, own in topics.items()
        for subject in own
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "abstract"])
        weights = range(len(subjects) + 10, 10, -1)
        for number, (field, topic, subject) in enumerate(rng.choices(subjects, weights, k=2400)):
            abstract = text((field, 2), (topic, 3), (subject, 3), (SCHOLARLY, 2))
            writer.writerow([f"P{number:04}", abstract])


def write_minutes(folder, numbers):
    """Each meeting spends a few paragraphs on each of two or three subjects."""
    folder.mkdir(exist_ok=True)
    for number in numbers:
        paragraphs = [
            " ".join(text((THREADS[subject], 3), (CHAT, 1)) for _ in range(6))
            for subject in rng.sample(sorted(THREADS), rng.randint(2, 3))
            for _ in range(rng.randint(3, 6))
        ]
        (folder / f"meeting-{number:02}.txt").write_text("\n\n".join(paragraphs), encoding="utf-8")


def write_crawl(folder):
    """Subjects of very unequal size, and advertisements. Some pages were fetched again."""
    adverts = "casino bonus, free spins, jackpot winner, casino chips, claim a bonus, lucky slots"
    counts = {"baking": 1600, "cycling": 300, "garden": 250, "chess": 200}

    def page(phrases):
        return " ".join(text((phrases, 3), (CHAT, 1)) for _ in range(3))

    pages = [page(THREADS[subject]) for subject, count in counts.items() for _ in range(count)]
    pages += [copied.upper() for copied in rng.sample(pages, 150)]
    pages += [page(adverts) for _ in range(100)] * 5
    rng.shuffle(pages)
    folder.mkdir(exist_ok=True)
    for part in range(3):
        with (folder / f"part-{part}.jsonl").open("w", encoding="utf-8") as file:
            for number in range(part, len(pages), 3):
                file.write(json.dumps({"id": f"page-{number}", "text": pages[number]}) + "\n")


if __name__ == "__main__":
    usual = {"card": 400, "transfer": 320, "refund": 250, "password": 180, "code": 120}
    write_messages(Path("messages.csv"), 1000, usual)
    write_messages(Path("next_week.csv"), 5000, dict.fromkeys(usual, 40) | {"app": 120})
    Path("categories.csv").write_text(CATEGORIES, encoding="utf-8")
    write_posts(Path("posts.jsonl"))
    write_papers(Path("papers.csv"))
    write_month(Path("jan.csv"), 1, usual)
    write_month(Path("feb.csv"), 2, dict.fromkeys(usual, 100))
    write_month(Path("mar.csv"), 3, dict.fromkeys(usual, 100) | {"app": 150})
    write_minutes(Path("minutes"), range(1, 61))
    write_crawl(Path("crawl"))
    write_minutes(Path("new_minutes"), range(61, 64))
    print(f"Wrote the example files to {Path.cwd()}.")
