"""Lets `python -m riskexact` run the command line."""

from riskexact.cli.main import run

if __name__ == "__main__":
    run()
