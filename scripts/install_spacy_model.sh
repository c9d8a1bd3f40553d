#!/usr/bin/env bash
# Put spaCy's English model into .venv: conda-forge's build where micromamba is at hand, else spaCy's own download.
set -euo pipefail
cd "$(dirname "$0")/.."
if .venv/bin/python -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("en_core_web_sm"))'; then
  exit 0
elif command -v micromamba >/dev/null; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  MAMBA_ROOT_PREFIX=$scratch micromamba create -q -y --no-deps -p "$scratch/model" -c conda-forge spacy-model-en_core_web_sm=3.8.0
  source=$(dirname "$(find "$scratch" -type d -name 'en_core_web_sm-*.dist-info' -print -quit)")
  cp -RL "$source"/en_core_web_sm* "$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
else
  .venv/bin/python -m spacy download en_core_web_sm
fi
