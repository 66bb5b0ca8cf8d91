#!/usr/bin/env bash
# Usage: freeze-release.sh COMMIT
#
# Stores in tests/testdata/released what later versions must go on accepting from that commit: its
# exported API, its notebooks, and the files that its binary writes when it runs write_files.ipynb.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify "${1:?usage: $0 COMMIT}^{commit}")
released=$PWD/tests/testdata/released
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

git clone --quiet --no-checkout . "$stage/source"
git -C "$stage/source" checkout --quiet "$commit"
"$stage/source/scripts/build.sh" "$stage/gokernel"
go run ./scripts/api "$stage/source" >"$stage/api.zip"

mkdir "$stage/files"
cp "$released/write_files.ipynb" "$stage/files"
(
	cd "$stage/files"
	GOKERNEL_DEVICE=cpu ../gokernel run write_files.ipynb -o saved_run.ipynb \
		-p steps=3 -p rates=0.05,0.01 -p 'label=two "words"'
	rm write_files.ipynb
)

rm -rf "$released/files" "$released/notebooks"
mv "$stage/api.zip" "$stage/files" "$stage/source/notebooks" "$released"
