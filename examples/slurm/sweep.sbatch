#!/usr/bin/env bash
# Runs a notebook once for each value of one parameter, as a Slurm job array with one GPU a task.
#
#   sbatch --array=0-2 sweep.sbatch lensless_fista.ipynb iterations 100 300 1000
#
# Task N takes value N, and writes sweep-JOB/N.ipynb. gokernel must be on PATH.
# A minute before its time limit, a task saves sweep-JOB/N.session and goes back in the queue, to resume from there.

#SBATCH --job-name=sweep
#SBATCH --output=sweep-%A_%a.log
#SBATCH --gres=gpu:1
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append

set -euo pipefail

values=("${@:3}")
task=${SLURM_ARRAY_TASK_ID:-}
if [[ -z $task ]] || ((task >= ${#values[@]})); then
	echo "usage: sbatch --array=0-N sweep.sbatch NOTEBOOK NAME VALUE_0 ... VALUE_N" >&2
	exit 2
fi
notebook=$1 name=$2

# Slurm leaves this task's GPU alone in CUDA_VISIBLE_DEVICES, so it is always cuda:0. Asking for it
# makes a node with no working GPU fail the task, and not run it slowly on the CPU.
export GOKERNEL_DEVICE=${SWEEP_DEVICE:-cuda:0}
export CUDA_DEVICE_ORDER=PCI_BUS_ID # as Slurm numbers the GPUs
echo "Task $task on $(hostname), GPU ${CUDA_VISIBLE_DEVICES:-none}"

results=sweep-$SLURM_ARRAY_JOB_ID/$task
gokernel run "$notebook" -p "$name=${values[task]}" -o "$results.ipynb" --session "$results.session" &
run=$!

out_of_time=false
trap 'out_of_time=true; kill -TERM $run || true' USR1
trap 'kill -TERM $run || true' TERM
while kill -0 $run 2>/dev/null; do wait $run || true; done # a signal ends a wait early
status=0
wait $run || status=$?

# The count ends a task whose cell never fits in the time limit, and is not resumable.
if $out_of_time && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < ${SWEEP_REQUEUES:-20})); then
	scontrol requeue "${SLURM_ARRAY_JOB_ID}_$task"
fi
exit "$status"
