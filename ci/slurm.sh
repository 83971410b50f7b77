#!/usr/bin/env bash
# Start a one-node Slurm on the loopback address, and fit through sbatch. One job is cancelled
# while it works, and the labels must equal those of a run without Slurm.
#
#     PYTHON=.venv/bin/python ci/slurm.sh        (as root, on Debian or Ubuntu)
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
export PATH=$PATH:/usr/sbin
[ "$(id -u)" = 0 ] || { echo "Slurm's daemons need root." >&2; exit 1; }

if ! hash slurmctld slurmd sbatch munged ss 2> /dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        slurmctld slurmd slurm-client munge iproute2 > /dev/null
fi
"$python" -c 'import dask_jobqueue' 2> /dev/null || "$python" -m pip install -q -e "$root[jobqueue]"

scratch=$(mktemp -d)
chmod 755 "$scratch"
cd "$scratch"
host=$(hostname -s)
export SLURM_CONF=$scratch/slurm.conf
started=()

stop() {
    local status=$?
    set +e
    [ $status = 0 ] || tail -n 10 ./*.log slurm-logs/* >&2
    timeout 5 scancel --user root --signal KILL --full 2> /dev/null
    await 10 no_jobs
    kill "${started[@]}" 2> /dev/null
    wait
    rm -rf "$scratch"
    exit $status
}

await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        [ $SECONDS -lt $deadline ] || { echo "Timed out: ${*:2}" >&2; return 1; }
        sleep 0.1
    done
}

no_jobs() { [ -z "$(timeout 5 squeue --noheader 2> /dev/null)" ]; }
node_is_idle() { [ "$(sinfo --noheader --format %t 2> /dev/null)" = idle ]; }
both_have_joined() { [ "$(cat slurm-logs/* 2> /dev/null | grep -c 'Registered to')" = 2 ]; }
# A stage is printed when it ends.
fit_has_passed() { grep -q "^$1" fit.log || ! kill -0 "$fit" 2> /dev/null; }
family() { echo "$1"; for child in $(cat /proc/"$1"/task/*/children); do family "$child"; done; }
trap stop EXIT

read -r controller_port node_port < <("$python" -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]))')
mkdir state spool
cat > slurm.conf <<CONF
ClusterName=local
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$scratch/munge.sock
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

mungekey --create --keyfile "$scratch/munge.key"
munged -F --key-file "$scratch/munge.key" --socket "$scratch/munge.sock" \
    --pid-file "$scratch/munge.pid" --seed-file "$scratch/munge.seed" &> munged.log &
started+=($!)
await 10 test -S munge.sock
slurmctld -D &> slurmctld.log &
started+=($!)
slurmd -D &> slurmd.log &
started+=($!)

PYTHONPATH=$root "$python" -c '
import pandas as pd
from tests.topics import topic_corpus
pd.DataFrame({"text": topic_corpus(30_000, 8)[0]}).to_parquet("texts.parquet")'
"$python" -m dskclust fit texts.parquet -o expected --quiet
await 30 node_is_idle

"$python" "$root/examples/slurm_cluster.py" texts.parquet out \
    --jobs 2 --cores 1 --interface lo &> fit.log &
fit=$!
started+=($fit)
await 60 both_have_joined
await 60 fit_has_passed "count terms"

mapfile -t jobs < <(squeue --noheader --states RUNNING --format %i)
ours=$({ family $$; scontrol listpids | awk 'NR > 1 { print $1 }'; } 2> /dev/null | paste -sd '|')
ss -Hltnp | grep -E "pid=($ours)," | awk '{ print $4, $6 }' > listeners.log
scancel "${jobs[0]}"
if grep -q "^describe" fit.log; then echo "The job was cancelled too late." >&2; exit 1; fi
echo "Cancelled job ${jobs[0]} midway."

await 90 fit_has_passed label
wait "$fit"
cat fit.log listeners.log
grep -q "^Dashboard: .*token=\|install bokeh" fit.log
grep -q "Registered to: *tls://" slurm-logs/*
if grep -v '^127\.0\.0\.1:' listeners.log; then echo "Those are not on loopback." >&2; exit 1; fi
"$python" -c '
import pandas as pd
pd.testing.assert_frame_equal(*(pd.read_parquet(f"{f}/labels.parquet") for f in ("out", "expected")))'
if compgen -G 'dskclust-*'; then echo "That work folder was left behind." >&2; exit 1; fi
if compgen -G '.dask-jobqueue*'; then echo "Those keys were left behind." >&2; exit 1; fi
await 20 no_jobs
echo "The labels from Slurm equal the local ones."
