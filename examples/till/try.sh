#!/bin/sh
# Settles a flake and then a regression, in a scratch repository. The flake is real chance, so about one time in
# twenty its trial does not clear it. FLAKEWARD names a binary to use in place of this checkout's.
set -eu
here="$(cd "$(dirname "$0")" && pwd)"
[ -n "${FLAKEWARD:-}" ] || cargo build --manifest-path "$here/../../Cargo.toml"

confirm() {
  set -- run --confirm --base main --reports junit.xml -- sh test.sh
  if [ -n "${FLAKEWARD:-}" ]; then "$FLAKEWARD" "$@"; else cargo run --quiet --manifest-path "$here/../../Cargo.toml" -- "$@"; fi
}

commit() {
  git add . && git -c user.name=example -c user.email=example@example.com commit --quiet --message "$1"
}

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# A CI's variables are about another repository.
unset CI GITHUB_ACTIONS GITHUB_RUN_ID GITHUB_SHA GITHUB_EVENT_PATH
cp "$here/till.sh" "$here/test.sh" .
echo junit.xml > .gitignore
git init --quiet --initial-branch main && commit "Open the till"

echo "== A harmless change, tested until the flake strikes"
git checkout --quiet -b harmless && echo "# Prices are in pence." >> till.sh && commit "Say the unit"
while said="$(confirm)" && [ "${said#*no failures}" != "$said" ]; do :; done
echo "$said"

echo && echo "== A change that breaks the total"
git checkout --quiet -b broken main && sed 's/ + / - /' "$here/till.sh" > till.sh && commit "Give refunds"
confirm || true
