#!/bin/sh
# Usage: check_spills.sh OBJDUMP OBJECT...
# Fails if a micro-kernel's tile keeps its sums on the stack. That is still right, but takes three
# times as long, and a harmless change to the source can cause it.
set -eu
objdump=$1
shift
"$objdump" --disassemble --demangle --no-show-raw-insn "$@" | awk '
  /^[0-9a-f]+ </ { tile = /MicroKernel<.*Avx.*>::tile</ ? $0 : ""; tiles += tile != "" }
  tile != "" && /%[yz]mm/ && /\(%r[sb]p\)/ && ++moves[tile] == 24 { print tile; failed = 1 }
  END { exit failed || tiles == 0 }'
