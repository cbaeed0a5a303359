#!/usr/bin/env bash
# Starts a private two-node Slurm on loopback, runs tests/test_slurm.py against it, and stops it.
# It needs root, and Debian's packages: apt-get install slurmctld slurmd slurm-client munge
set -euo pipefail
CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.."

for program in slurmctld slurmd sbatch munged; do
    command -v "${program}" >/dev/null || { echo "${program} is missing: see this script's top." >&2; exit 1; }
done
tools/install.sh

work=$(mktemp -d)
stop() {
    scancel --me 2>/dev/null || true
    sleep 2
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    wait
    rm -rf "${work}"
}
export SLURM_CONF=${work}/slurm.conf
trap stop EXIT

chmod 755 "${work}"
mkdir "${work}"/{state,a,b}
(umask 077 && head -c 64 /dev/urandom >"${work}/munge.key")
cat >"${SLURM_CONF}" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=${work}/munge.socket,cred_expire=10
SlurmUser=root
StateSaveLocation=${work}/state
SlurmdSpoolDir=${work}/%n
SlurmctldPidFile=${work}/slurmctld.pid
SlurmdPidFile=${work}/%n.pid
SlurmctldLogFile=${work}/slurmctld.log
SlurmdLogFile=${work}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
KillWait=2
NodeName=a NodeHostname=localhost NodeAddr=127.0.0.1 Port=16818 CPUs=1
NodeName=b NodeHostname=localhost NodeAddr=127.0.0.1 Port=16819 CPUs=1
PartitionName=requeued Nodes=a,b PriorityTier=1 PreemptMode=REQUEUE Default=YES
PartitionName=cancelled Nodes=a,b PriorityTier=1 PreemptMode=CANCEL
PartitionName=urgent Nodes=a,b PriorityTier=2 PreemptMode=OFF
CONF

munged --foreground --force --key-file "${work}/munge.key" --socket "${work}/munge.socket" \
    --pid-file "${work}/munge.pid" --seed-file "${work}/munge.seed" 2>/dev/null &
sleep 1
slurmctld -D 2>/dev/null &
for node in a b; do
    slurmd -D -N "${node}" 2>/dev/null &
done
for _ in $(seq 30); do
    [ "$(sinfo --noheader --partition urgent --format '%D %t' 2>/dev/null)" = "2 idle" ] && break
    sleep 1
done
sinfo || { tail "${work}"/*.log; exit 1; }

ESPNET_EXT_SLURM=1 GLOO_SOCKET_IFNAME=lo tools/venv/bin/pytest tests/test_slurm.py "$@"
