"""Cluster support tickets, name a topic, label new tickets, and learn a new topic a week later.

Run it with `python examples/quickstart.py`. It makes up its tickets, and writes only to a
temporary folder.
"""

import random
import tempfile
from pathlib import Path

import pandas as pd

import dskclust as dc

TOPICS = {
    "printing": "printer toner paper jam tray scanner duplex cartridge queue smudged pages",
    "accounts": "password login locked reset account expired username token authenticator code",
    "billing": "invoice refund charged card payment receipt subscription tax price overdue",
    "network": "wifi router vpn connection dropped latency cable firewall signal proxy",
}
FILLER = "please help urgent today again team problem thanks office morning"


def make_tickets(topics, count, prefix):
    rng = random.Random(prefix)
    bodies = [
        " ".join(rng.sample(TOPICS[rng.choice(topics)].split(), 6) + rng.sample(FILLER.split(), 3))
        for _ in range(count)
    ]
    return pd.DataFrame({"ticket": [f"{prefix}-{i}" for i in range(count)], "body": bodies})


def main(folder):
    make_tickets(["printing", "accounts", "billing"], 900, "A").to_csv(folder / "tickets.csv")

    result = dc.cluster(folder / "tickets.csv", text_column="body", id_column="ticket")
    print(result.clusters[["cluster", "size", "name"]].to_string(index=False))
    print(result.table.head())

    # Find the cluster about refunds, name it, and hand over a spreadsheet.
    best = result.search_topics("refund").query("level == 'cluster'")["id"].iloc[0]
    result = result.rename({best: "Billing"})
    print(result.documents(best, n=2)[["id", "text", "name"]])
    result.export(folder / "topics.xlsx")
    result.save(folder / "out")

    # The third text is about nothing that the model has seen, and gets -1.
    result = dc.load(folder / "out")
    print(result.predict(["The printer is out of toner", "I want a refund", "The wifi dropped"]))

    # Old clusters keep their ids and names, and the new topic gets a higher one.
    updated = result.update(make_tickets(["billing", "network"], 400, "B"))
    print(updated.changes.to_string(index=False))

    print(updated.cut(n_clusters=2).clusters[["cluster", "size", "name"]].to_string(index=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
