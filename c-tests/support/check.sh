# shellcheck shell=bash
# The harness of the tests in shell, which c-tests/run starts at the root with a private $TMPDIR.
set -uo pipefail
passed=0 failed=0 skipped=0

# check DESCRIPTION COMMAND...: shows the command's output only if it fails.
check() {
  local output
  if output=$("${@:2}" 2>&1); then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "FAIL $1"
    awk '{ print (NR <= 4 ? "FAIL   " : "       ") $0 }' <<<"$output"
  fi
}

skip() {
  skipped=$((skipped + 1))
  echo "skipped $1"
}

finish() {
  echo "$passed passed, $failed failed, $skipped skipped"
  exit $((failed > 0))
}
