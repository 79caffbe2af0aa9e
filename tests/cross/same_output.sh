#!/usr/bin/env bash
# Fails unless all the programs succeed, and print the same.
# Usage: same_output.sh EMULATOR PROGRAM...
set -euo pipefail
read -ra emulator <<<"$1"
expected=$("${emulator[@]}" "$2")
[[ -n $expected ]]
for program in "${@:3}"; do
  got=$("${emulator[@]}" "$program")
  diff <(echo "$expected") <(echo "$got")
done
