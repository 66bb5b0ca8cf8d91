#!/usr/bin/env bash
# Usage: with-tools.sh lab|test|lint|bench COMMAND [ARGUMENT...]
#
# Runs a command with the environment .tools/NAME first on PATH, and makes that
# environment if need be.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd -P)
"$root/scripts/install-tools.sh" "${1:-}"
prefix=$root/.tools/$1
shift

export PATH=$prefix/bin:$PATH
exec "$@"
