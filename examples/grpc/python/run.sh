#!/bin/sh
# Installs the packages in .venv, generates the stubs in gen, and runs the example.
set -eu
cd "$(dirname "$0")"
proto=../../../proto

python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --requirement requirements.txt
mkdir -p gen
.venv/bin/python -m grpc_tools.protoc -I "$proto" --python_out=gen --grpc_python_out=gen "$proto"/steward/*/v1/*.proto
PYTHONPATH=gen .venv/bin/python main.py
