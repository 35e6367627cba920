# Sourced by the other scripts: enters the checkout and a virtual environment, which TMBPY_VENV may name.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
venv=${TMBPY_VENV:-.venv}
[ -x "$venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$venv"
source "$venv/bin/activate"
