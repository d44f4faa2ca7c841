# shellcheck shell=sh
# Written by crosstorch. It names no shell, since Android's has no fixed path.
exec env LD_LIBRARY_PATH="$(dirname -- "$0")/lib" "$0.bin" "$@"
