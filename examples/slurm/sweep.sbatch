#!/usr/bin/env bash
# Runs a notebook once for each value of one parameter, as a Slurm job array with one GPU a task.
#
#   sbatch --array=0-2 sweep.sbatch lensless_fista.ipynb iterations 100 300 1000
#
# Task N takes value N, and writes sweep-JOB/N.ipynb. gokernel must be on PATH.

#SBATCH --job-name=sweep
#SBATCH --output=sweep-%A_%a.log
#SBATCH --gres=gpu:1
#SBATCH --time=1:00:00
# SIGTERM a minute before the time limit: the cell is interrupted, and the notebook is saved.
#SBATCH --signal=B:TERM@60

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
echo "Task $task on $(hostname), GPU ${CUDA_VISIBLE_DEVICES:-none}"

# With exec, Slurm's signals reach gokernel and not a shell.
exec gokernel run "$notebook" -p "$name=${values[task]}" -o "sweep-$SLURM_ARRAY_JOB_ID/$task.ipynb"
