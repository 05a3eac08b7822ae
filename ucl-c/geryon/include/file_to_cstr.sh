#!/bin/sh
# file_to_cstr.sh NAME FILE... HEADER: writes a header that has the files' text as the string NAME.
set -eu
[ $# -ge 3 ] || { echo "usage: $0 NAME FILE... HEADER" >&2; exit 2; }
for header; do :; done
{
  echo "const char *$1 ="
  shift
  while [ $# -gt 1 ]; do
    LC_ALL=C awk '{ sub(/\r$/, ""); sub(/^\357\273\277/, ""); gsub(/[\\"?]/, "\\\\&"); print "\"" $0 "\\n\"" }' <"$1"
    shift
  done
  echo '"";'
} >"$header"
