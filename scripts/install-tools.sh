#!/usr/bin/env bash
# Usage: install-tools.sh lab|hdf5|test|lint|bench|cuda12|sysroot
#
# Makes the project-local environment .tools/NAME, unless it is up to date,
# with the first of micromamba, conda, uv and pip that is on PATH.
set -euo pipefail

readonly python_version=3.12
readonly golangci_lint_version=2.12.2

name=${1:-}
tools=$(cd "$(dirname "$0")/.." && pwd -P)/.tools
if [[ -L $tools ]]; then
	tools=$(cd "$tools" && pwd -P) # so that worktrees can share one, and do not each make it anew
fi
prefix=$tools/$name

# conda-forge and PyPI both have `packages`; `conda_extras` are conda-forge's alone.
case $name in
lab)
	packages=(h5py jupyterlab jupyterlab_widgets) # h5py brings libhdf5
	conda_extras=("python=$python_version")
	;;
hdf5)
	packages=(h5py)
	conda_extras=("python=$python_version")
	;;
test)
	packages=(
		jupyter_client jupyter_console jupyter_kernel_test jupyterlab jupyterlab_widgets nbclient nbconvert nbformat
		h5py hdf5plugin numpy pexpect pillow pyte pytest pytest-xdist pywavelets scikit-image scipy selenium tifffile
	)
	conda_extras=("python=$python_version" pytorch-cpu)
	if [[ $(uname) == Linux ]]; then
		# It compiles the CUDA kernels without a GPU. This release takes over signals, which a test needs.
		conda_extras+=(cuda-nvrtc=13.0)
	fi
	;;
lint)
	# Pinned, so that a linter's new release cannot fail unchanged code.
	packages=(ruff==0.16.9 mypy==2.3.0)
	conda_extras=("golangci-lint==$golangci_lint_version")
	;;
bench)
	packages=(ipykernel jupyter_client numpy scipy)
	conda_extras=("python=$python_version")
	;;
cuda12)
	# The oldest NVRTC that is supported. One environment cannot hold two.
	packages=()
	conda_extras=(cuda-nvrtc=12.0)
	;;
sysroot)
	# The C library that releases are linked against: Rocky 8's.
	packages=()
	conda_extras=(sysroot_linux-64=2.28)
	;;
*)
	echo "usage: $0 lab|hdf5|test|lint|bench|cuda12|sysroot" >&2
	exit 2
	;;
esac

have() {
	command -v "$1" >/dev/null
}

create_with_conda() {
	"$1" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
		"${packages[@]}" "${conda_extras[@]}"
}

create_with_uv() {
	uv venv --quiet --no-project --python "$python_version" "$prefix"
	uv pip install --quiet --python "$prefix/bin/python" "${packages[@]}"
}

create_with_pip() {
	local python=python3
	if "python$python_version" -c 'import ensurepip' 2>/dev/null; then
		python=python$python_version
	fi
	"$python" -m venv "$prefix"
	"$prefix/bin/python" -m pip install --quiet "${packages[@]}"
}

create() {
	if have micromamba; then
		create_with_conda micromamba
	elif have conda; then
		create_with_conda conda
	elif ((${#packages[@]} == 0)); then
		echo "Cannot install ${conda_extras[*]}: it needs micromamba or conda." >&2
		exit 1
	elif have uv; then
		create_with_uv
	elif python3 -c 'import ensurepip' 2>/dev/null; then
		create_with_pip
	else
		echo "Cannot install ${packages[*]}: found no micromamba, conda, uv, or python3 with pip." >&2
		echo "Install one of them and try again. On Debian or Ubuntu: sudo apt install python3-venv" >&2
		exit 1
	fi
	# PyPI has no official golangci-lint, so those routes build it, which is slower.
	if [[ $name == lint && ! -x $prefix/bin/golangci-lint ]]; then
		GOBIN=$prefix/bin go install \
			"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_lint_version"
	fi
}

# The stamp is written last, so an interrupted install is started over. It
# holds the prefix because an environment breaks when the checkout moves.
stamp=$prefix/.complete
recipe="$prefix ${packages[*]} ${conda_extras[*]}"

mkdir -p "$tools"
exec 9>"$prefix.lock"
if have flock; then
	flock 9 # a second run waits, and does not delete the first one's work
fi
if [[ -f $stamp && $(<"$stamp") == "$recipe" ]]; then
	exit 0
fi

echo "Installing ${packages[*]:-${conda_extras[*]}} into .tools/$name" >&2
rm -rf "$prefix"
create >&2
echo "$recipe" >"$stamp"
