#!/usr/bin/env bash
# Usage: lab.sh [JUPYTERLAB_FLAG...]
#
# Registers bin/gokernel and opens the example notebook in the JupyterLab on
# PATH or, without one, in a project-local JupyterLab.
set -euo pipefail
cd "$(dirname "$0")/.."

# As a URL, the notebook is also part of the address that JupyterLab prints.
flags=(--LabApp.default_url=/lab/tree/notebooks/lensless_fista.ipynb)
if ((EUID == 0)); then
	flags+=(--allow-root)
fi

# Being on PATH is not enough: version managers leave shims that cannot run.
if jupyter-lab --version >/dev/null 2>&1; then
	bin/gokernel install --user
	exec jupyter-lab "${flags[@]}" "$@"
fi

scripts/install-tools.sh lab
bin/gokernel install --prefix "$PWD/.tools/lab"
export JUPYTER_PREFER_ENV_PATH=1 # this build wins over one installed with --user
exec scripts/with-tools.sh lab jupyter-lab "${flags[@]}" "$@"
