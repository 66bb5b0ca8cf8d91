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
	# The kernel takes libhdf5 from h5py's environment. Other files load without it, so a failure is not the end.
	if [[ -z ${GOKERNEL_HDF5_PATH:-} ]] && ! python3 -c 'import h5py' 2>/dev/null && scripts/install-tools.sh hdf5; then
		export GOKERNEL_HDF5_PATH=$PWD/.tools/hdf5
	fi
	# The user's environment stays as it is: it borrows the widgets' front end. Without that, controls are static.
	if [[ $(jupyter-labextension list 2>&1) != *@jupyter-widgets/jupyterlab-manager* ]] && scripts/install-tools.sh lab; then
		flags+=("--LabApp.extra_labextensions_path=$PWD/.tools/lab/share/jupyter/labextensions")
	fi
	exec jupyter-lab "${flags[@]}" "$@"
fi

scripts/install-tools.sh lab
bin/gokernel install --prefix "$PWD/.tools/lab"
export JUPYTER_PREFER_ENV_PATH=1 # this build wins over one installed with --user
exec scripts/with-tools.sh lab jupyter-lab "${flags[@]}" "$@"
