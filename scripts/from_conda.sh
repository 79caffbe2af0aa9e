#!/usr/bin/env bash
# Prints the path of FOLDER/bin/PROGRAM. If that is missing, it installs conda-forge's packages there, and says so.
# Usage: from_conda.sh FOLDER PROGRAM NOTE PACKAGE...
set -euo pipefail
folder=$(realpath -m "$1") program=$2 note=$3
shift 3
if [[ ! -x $folder/bin/$program ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "$program is missing, and so is micromamba, which would install it. Put micromamba on the PATH." >&2
    exit 1
  fi
  echo "Installing $* from conda-forge into $folder ($note)" >&2
  micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@" >&2
fi
echo "$folder/bin/$program"
