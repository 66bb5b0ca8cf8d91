#!/usr/bin/env bash
# Fails if go generate would change or add a file. It generates in a copy of the working tree, which
# leaves the tree alone and also shows that the output does not depend on the checkout's path.
set -euo pipefail
cd "$(dirname "$0")/.."

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir "$stage/committed"
git ls-files -z --cached --others --exclude-standard |
	tar --create --null --files-from=- --ignore-failed-read | tar --extract --directory="$stage/committed"
cp -a "$stage/committed" "$stage/generated"
go -C "$stage/generated" generate ./...

if ! (cd "$stage" && diff --recursive --brief --no-dereference committed generated); then
	echo "Generated files are out of date for $(go env GOVERSION). Run: go generate ./..." >&2
	exit 1
fi
