"""What a fit spends beside its work on blocks: serial CPU time, and bytes in the work dir.

    python ci/benchmarks/overhead.py DATA SCRATCH [--sizes 534000 2500000]

Each size is one `dskclust fit --workers 2 --quiet`. The client and the scheduler are the command's
own process, imports included. The master is the workers' CPU time in every step that is not a map
over several blocks.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

from dskclust._cli import main as command

FEW_BLOCKS = 3


def observed(arguments):
    """Run the command here, and print what each step cost."""
    import psutil

    from dskclust._runtime import Stage

    me, once, run = psutil.Process(), Stage._once, Stage._run
    costs, sizes, widths = {"master": Counter(), "blocks": Counter()}, {}, []

    def workers_cpu():
        return sum(sum(child.cpu_times()[:2]) for child in me.children(recursive=True))

    def counting_run(stage, job, columns, name):
        widths.append(len(columns[0]))
        return run(stage, job, columns, name)

    def timed_once(stage, work, **options):
        kind = "blocks" if widths and widths.pop() > FEW_BLOCKS else "master"
        start, result = workers_cpu(), once(stage, work, **options)
        costs[kind][stage.title] += workers_cpu() - start
        # A file that is written again counts again.
        for path in Path(stage.slot(0).path).parent.iterdir():
            status = path.stat()
            sizes[path.name, status.st_mtime_ns] = status.st_size
        costs["workers"] = workers_cpu()
        return result

    Stage._once, Stage._run, sys.argv[1:] = timed_once, counting_run, arguments
    try:
        command()
    finally:
        written = Counter()
        for (name, _), size in sizes.items():
            written[name.partition(".")[0]] += size
        own = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
        print(json.dumps(costs | {"own": own, "written": written}))


def main(data, scratch, sizes):
    import pandas as pd
    from spliced import splice, text_bytes
    from tables import write_table

    rows = []
    for size in sizes:
        paths = splice(data / "arxiv", scratch / f"abstracts-{size}", size)
        fit = "fit", *paths, "-o", scratch / "out", "--overwrite", "--quiet", "--workers=2"
        output = subprocess.check_output([sys.executable, __file__, "observe", *fit])
        costs, text = json.loads(output), text_bytes(paths)
        for part, unit in [("blocks", 1), ("master", 1), ("written", text)]:
            print(part, {name: round(value / unit, 2) for name, value in costs[part].items()})
        total, master = costs["own"] + costs["workers"], sum(costs["master"].values())
        rows.append(
            {
                "Documents": size,
                "Text, MB": round(text / 1e6),
                "All CPU, s": round(total),
                "Client and scheduler": f"{costs['own'] / total:.1%}",
                "Master": f"{master / total:.1%}",
                "Written ÷ text": f"{sum(costs['written'].values()) / text:.2f}",
            }
        )
    write_table("hpc.md", "overhead", pd.DataFrame(rows))


if __name__ == "__main__":
    if sys.argv[1:2] == ["observe"]:
        observed(sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[534_000, 2_500_000])
    main(**vars(parser.parse_args()))
