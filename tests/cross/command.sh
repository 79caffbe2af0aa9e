#!/usr/bin/env bash
# The command reads and writes files whose names are not ASCII.
# Usage: command.sh EMULATOR COMMAND
set -euo pipefail
export LC_ALL=C.UTF-8
read -ra verla <<<"$1"
verla+=("$2")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

printf '2,1\r\n1,3\r\n' >größe.csv
printf '4\n7\n' | gzip >右.csv.gz
"${verla[@]}" inv größe.csv -o λ
for _ in first again; do "${verla[@]}" solve größe.csv 右.csv.gz -o λύση --format csv; done
diff <(printf '1\n2\n') λύση/x.csv
[[ $(ls -A λύση) == x.csv ]]
"${verla[@]}" det λ/*.npy | grep -F 0.2
"${verla[@]}" solve größe.csv λύση/x.csv -o λύση --format csv 2>said && exit 1
grep -F "it is the input" said
