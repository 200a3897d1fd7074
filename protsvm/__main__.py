"""``python -m protsvm``."""

from protsvm.cli.app import run

if __name__ == "__main__":
    run()
