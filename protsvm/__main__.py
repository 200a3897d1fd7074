"""``python -m protsvm``."""

from protsvm.cli.app import run

run()
