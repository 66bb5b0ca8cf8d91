#!/usr/bin/env bash
# Runs every linter, and fails if any of them does. `make lint` supplies the tools.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# sources prints the project's files that match find's arguments, each followed by a NUL.
sources() {
	find . \( -name '.?*' -o -name testdata \) -prune -o -type f "$@" -print0
}

check_gofmt() {
	local unformatted
	unformatted=$(sources -name '*.go' | xargs -0 gofmt -l) || return
	if [[ -n $unformatted ]]; then
		printf 'Not formatted:\n%s\n' "$unformatted"
		return 1
	fi
}

check_python_types() {
	local file files=()
	while IFS= read -r -d '' file; do
		files+=("$file")
	done < <(sources -name '*.py' ! -path '*/tests/*' ! -name 'test_*' ! -name conftest.py)
	((${#files[@]} == 0)) || mypy "${files[@]}"
}

# A shared cache replays findings under another checkout's paths, which defeats the exclusions.
export GOLANGCI_LINT_CACHE=$PWD/.tools/golangci-cache

status=0
run() {
	echo "== $*"
	"$@" || status=1
}

run check_gofmt
# cgocall reads a file in the folder where its package was first compiled, which may be gone, as
# check-generated's copy is. Go checks the same rule at run time.
run go vet -cgocall=false ./...
run golangci-lint run
run ruff format --check
run ruff check
run check_python_types
exit "$status"
