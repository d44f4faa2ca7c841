# shellcheck shell=sh
# Sent to a board's shell, which then gets one call of these functions at a time. The shell ends when its input does,
# however the other side went away, and then stops the program and removes the folder.

folder=
prefix="crosstorch.$(uname -n)"

stop_program() {
  pid=$(cat "$folder/pid") && [ -n "$pid" ] || return 0
  group=$(cat "$folder/group")
  kill -TERM "$pid" "-$group"
  kill -0 "$pid" && sleep 1
  kill -KILL "$pid" "-$group"
}

interrupt_program() {
  kill -INT "$(cat "$folder/pid")"
}

clean_up() {
  [ -n "$folder" ] || return 0
  rm -rf "$folder/files" # First, so that nothing can start any more.
  stop_program
  rm -rf "$folder"
}

trap 'clean_up >/dev/null 2>&1' EXIT
trap exit HUP INT PIPE TERM

# Removes the folders of shells that no longer run, as after a power cut. A folder's name has its shell's process id.
sweep() {
  for old in "$1/$prefix".*.??????; do
    owner=${old%.*}
    if [ -f "$old/can-run" ] && ! [ -d "/proc/${owner##*.}" ] && ! kill -0 "${owner##*.}"; then rm -rf "$old"; fi
  done
}

try_place() {
  sweep "$1"
  [ "$(df -Pk "$1" | awk 'NR == 2 { print $4 }')" -gt "$2" ] || return 1
  folder=$(mktemp -d "$1/$prefix.$$.XXXXXX") || return 1
  echo "#!$(command -v sh)" >"$folder/can-run" && chmod +x "$folder/can-run" && "$folder/can-run" && mkdir "$folder/files" && return
  rm -rf "$folder"
  folder=
  return 1
}

# make_folder KILOBYTES: prints a new folder that has enough free space and allows executing programs.
make_folder() {
  for place in "${TMPDIR:-/var/tmp}" /var/tmp /tmp /data/local/tmp "$HOME"; do
    if try_place "$place" "$1" 2>/dev/null; then
      printf '%s\n' "$folder"
      return
    fi
  done
  return 1
}

# prepare_job LINE: writes the script that another session runs. The arguments thus never pass through the login shell,
# whose rules of quoting are not known.
prepare_job() {
  rm -f "$folder/status"
  printf 'set -- %s\n' "$1" >"$folder/job" && cat >>"$folder/job" <<'JOB'
folder=${0%/*}
ulimit -c 0
echo $$ >"$folder/group"
sh -c 'echo $$ >"$0" && exec "$@"' "$folder/pid" "$@"
status=$?
rm -f "$folder/pid"
echo "$status" >"$folder/status"
exit "$status"
JOB
}

job_status() {
  cat "$folder/status"
}

# Prints the macOS version or Android's API level.
os_version() {
  sw_vers -productVersion || getprop ro.build.version.sdk
} 2>/dev/null

# Prints nothing on a device without getconf.
page_size() {
  getconf PAGESIZE
} 2>/dev/null

# describe [MARKER]...: prints "key: value" lines, as /proc/cpuinfo does. It lists those marker files that exist.
describe() {
  echo "arch: $(uname -m)"
  echo "version: $(os_version)"
  echo "bits: $(getconf LONG_BIT)"
  echo "libc: $(getconf GNU_LIBC_VERSION || ldd --version | head -n 1)"
  echo "board: $(tr -d '\0' </proc/device-tree/model || getprop ro.product.model)"
  # shellcheck source=/dev/null
  (unset ID VERSION_ID && . /etc/os-release && printf 'release id: %s\nrelease version: %s\n' "$ID" "$VERSION_ID")
  for marker; do
    if [ -e "$marker" ]; then printf 'marker: %s\n' "$marker"; fi
  done
  cat /proc/cpuinfo
} 2>/dev/null
