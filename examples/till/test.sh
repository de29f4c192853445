#!/bin/sh
# The till's tests, with a runner small enough to need nothing installed.
# shellcheck source=examples/till/till.sh
. ./till.sh

# The name, and the message if it failed.
result() {
  printf '<testcase classname="till" name="%s">%s</testcase>\n' "$1" "${2:+<failure message=\"$2\"/>}"
  [ -z "$2" ] || status=1
}

status=0
{
  echo '<testsuite name="till">'
  result opens "$(open_till || echo 'OSError: Address already in use')"
  result adds "$([ "$(total 10 20)" = 30 ] || echo "AssertionError: expected 30, got $(total 10 20)")"
  echo '</testsuite>'
} > junit.xml
exit "$status"
