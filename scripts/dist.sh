#!/usr/bin/env bash
# Builds dist/gokernel-VERSION-OS-ARCH.tar.gz and its checksum. One commit and toolchain give one archive.
set -euo pipefail
cd "$(dirname "$0")/.."

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Only the link decides which glibc the binary needs, so the compiled packages are those of make build.
scripts/install-tools.sh sysroot
sysroot=.tools/sysroot/x86_64-conda-linux-gnu/sysroot # relative, since the flags go into the build ID
flags="--sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64 scripts/old-glibc.c -lresolv"
scripts/build.sh "$stage/gokernel" -s -w -linkmode=external -extldflags "'$flags'"
read -r _ version _ <<<"$("$stage/gokernel" version)"
name=gokernel-$version-$(go env GOOS)-$(go env GOARCH)
folder=$stage/$name
mkdir "$folder"
mv "$stage/gokernel" "$folder"
go run -trimpath ./scripts/notices ./cmd/gokernel >"$folder/THIRD_PARTY_NOTICES.txt"

# In a clone, only tracked files: what a notebook has left lying about is not for release.
contents=(LICENSE README.md docs examples notebooks)
if [[ -e .git ]]; then
	git ls-files -z -- "${contents[@]}" | xargs -0 cp --parents --target-directory="$folder"
	seconds=$(git log -1 --format=%ct)
else
	cp -R "${contents[@]}" "$folder"
	seconds=$(date +%s)
fi

mkdir -p dist
tar --create --directory="$stage" --sort=name --mtime="@$seconds" \
	--owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX "$name" | gzip --no-name >"$stage/archive"
mv "$stage/archive" "dist/$name.tar.gz"
(cd dist && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "Wrote dist/$name.tar.gz"
