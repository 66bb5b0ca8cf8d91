#!/usr/bin/env bash
# Usage: build.sh OUTPUT [LINKER_FLAG...]
#
# Builds the binary with the manual in it, and tells it its commit. Go's own stamp is missing in a git
# worktree, and wherever GOFLAGS turns it off.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=
if [[ -e .git ]] && commit=$(git log -1 --abbrev=12 --format='commit %h of %cs' 2>/dev/null); then
	git diff --quiet HEAD || commit+=" with local changes"
fi
go run -trimpath ./scripts/manual kernelspec/files/manual.html
exec go build -trimpath -ldflags="-X 'main.commit=$commit' ${*:2}" -o "$1" ./cmd/gokernel
