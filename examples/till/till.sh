#!/bin/sh
# The product: a till that adds up, and that cannot open its port one time in ten.

open_till() {
  [ $(($(od -An -N2 -tu2 /dev/urandom) % 10)) -ne 0 ]
}

total() {
  echo $(($1 + $2))
}
