"""Cluster text files on Slurm jobs that this script starts and stops.

    python examples/slurm_cluster.py "news/*.parquet" out --queue short --jobs 8 --interface ib0

The input and the output must be on storage that the nodes share. If the script is interrupted,
run it again: it resumes. Needs the extra `jobqueue`.
"""

import argparse
import logging
import signal
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Client

import dskclust as dc

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("source")
parser.add_argument("output")
parser.add_argument("--queue")
parser.add_argument("--jobs", type=int, default=2)
parser.add_argument("--cores", type=int, default=8, help="in each job")
parser.add_argument("--walltime", default="01:00:00")
parser.add_argument("--interface", required=True, help="the nodes' private network, such as ib0")
options = parser.parse_args()

logging.basicConfig(format="%(message)s")
logging.getLogger("dskclust").setLevel(logging.INFO)
# Slurm ends a job with SIGTERM. Taken like Ctrl-C, it cancels the workers and deletes their key.
signal.signal(signal.SIGTERM, signal.default_int_handler)

cluster = SLURMCluster(
    queue=options.queue,
    walltime=options.walltime,
    cores=options.cores,
    # One thread in each process: some steps, such as parsing CSV, hold Python's lock.
    processes=options.cores,
    memory=f"{2 * options.cores}GB",
    interface=options.interface,
    job_name="dskclust",
    log_directory="slurm-logs",
    # The workers read the cluster's key from here. Only you can open the file.
    shared_temp_directory=str(Path.cwd()),
    **dc.owner_only(),
)
with cluster, Client(cluster):
    # The fit starts with the first job that leaves the queue, and the others join in.
    cluster.scale(jobs=options.jobs)
    with dc.progress():
        result = dc.cluster(options.source, output=options.output)

print(result.clusters[["cluster", "size", "name"]].head(20).to_string(index=False))
