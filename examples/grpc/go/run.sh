#!/bin/sh
# Generates the stubs in gen, and runs the example. It needs Go and buf.
set -eu
cd "$(dirname "$0")"

buf generate
go run .
