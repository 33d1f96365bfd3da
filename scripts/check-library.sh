#!/usr/bin/env bash
# Checks that a libwavemm.so is small, exports only its C interface and loads on any machine.
set -euo pipefail
library=$1
status=0

refuse() {
  echo "$library $*" >&2
  status=1
}

bytes=$(stat --dereference --format=%s "$library")
((bytes < 10000000)) || refuse "is $bytes bytes, and the limit is 10 MB"

exports=$(nm --dynamic --defined-only --format=just-symbols "$library")
grep -qx wavemm_matmul <<<"$exports" || refuse "does not export wavemm_matmul"
if strays=$(grep -v '^wavemm_' <<<"$exports"); then refuse "exports $strays"; fi

needed=$(objdump --private-headers "$library" | awk '$1 == "NEEDED" { print $2 }')
runtimes='^(lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)|ld-linux.*)\.so'
if strays=$(grep -Ev "$runtimes" <<<"$needed"); then refuse "needs $strays"; fi

((status != 0)) || echo "$library: $bytes bytes, exports only wavemm_*, needs only the C and C++ runtimes"
exit "$status"
