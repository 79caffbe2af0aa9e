#!/bin/sh
# A launcher that runs the command line that CMake wrote for one compiler with another.
# Usage: replace_compiler.sh WANTED_COMPILER OTHER_COMPILER ARGUMENT...
wanted=$1
shift 2
exec "$wanted" "$@"
