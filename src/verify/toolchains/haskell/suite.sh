#!/bin/sh
# Asks a suite for a JUnit report, in a folder of its own. One with neither tasty-ant-xml nor hspec's formatter writes none.
out="${0%/*}/out/${PWD#"$BELAY_CHECKOUT"}/${1##*/}"
mkdir -p "$out"
TASTY_XML="$out/junit.xml" JUNIT_ENABLED=1 JUNIT_OUTPUT_DIRECTORY="$out" exec "$@"
