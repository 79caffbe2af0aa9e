#!/usr/bin/env bash
# Prints the path of Julia. If none is on the PATH, it installs conda-forge's into FOLDER, and says so.
# Usage: find_julia.sh FOLDER
set -euo pipefail
command -v julia && exit
if [[ ! -x $1/bin/julia ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "Julia is missing, and so is micromamba, which would install it. Put either on the PATH." >&2
    exit 1
  fi
  echo "Installing Julia from conda-forge into $1 (1.3 GB)" >&2
  micromamba create --quiet --yes --prefix "$(realpath -m "$1")" --channel conda-forge julia >&2
fi
echo "$1/bin/julia"
