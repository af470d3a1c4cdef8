"""Print the five-decimal report. The same as `riskexact report`, with the same options."""

from riskexact.cli.main import run

if __name__ == "__main__":
    run("report")
