"""Write a short article from riskexact's own output, and compile it if pdflatex is present.

    python scripts/paper.py DIR

Needs the extra `plot`. The text is in paper.tex. Each table, figure and formula is a file of its own,
made through the Python API.
"""

import argparse
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from typing import Any

import sympy

import riskexact as rx

ARTICLE = Path(__file__).with_name("paper.tex")


def write_pieces(folder: Path) -> None:
    """Every table, formula and figure that the article inputs. It refers to each by the label given here."""

    def piece(label: str, result: object, format: str = "latex", **options: Any) -> None:
        rx.render(result, format, label=label, bare=True, output=folder / f"{label.partition(':')[2]}.tex", **options)

    def figure(name: str, result: object, **options: Any) -> None:
        rx.render(result, bare=True, plot=folder / f"{name}.pdf", **options)

    big = rx.asymptotics()
    piece("eq:derivation", rx.derivation("3dn", "2dn"))
    piece(
        "tab:rolls",
        rx.roll_table(),
        table="rolls",
        numbers="decimal",
        caption="Every roll of classic Risk, with six-sided dice.",
    )
    caption = "The chain of four against four. Double circles are its ends."
    piece("fig:chain", rx.chain(4, 4), "tikz", caption=caption)
    piece("tab:battles", rx.grid(10, 8), digits=3, latex_caption="The attacker's chance $W(a, d)$ of winning a battle.")
    figure("curves", rx.grid(20, 10), curves=True)
    piece("eq:three", rx.formula("a", 3))
    piece("eq:both", rx.formula("a", "d"))
    piece("eq:endless", rx.formula(sympy.oo, "d", of="attacker_losses"))
    piece("eq:normal", big)
    caption = r"The largest error of the approximation~\eqref{eq:normal}."
    piece("tab:errors", big, table="errors", digits=3, latex_caption=caption)
    figure("thresholds", big, chance=["50%", "99%"])
    editions = [rx.battle(10, 10, rules) for rules in ("classic", "legacy-bunker", "risiko", "dutch")]
    caption = "Ten attackers against ten defenders, under four sets of rules."
    piece("tab:editions", rx.compare(editions), digits=3, caption=caption)


def numbers() -> dict[str, object]:
    """The figures that the article's own sentences quote, by the names of their macros."""
    roll, fight = rx.roll(3, 2), rx.battle(10, 10)
    return {
        "splitChance": rx.as_decimal(roll[1, 1], 3),
        "splitIfIndependent": rx.as_decimal(roll.if_independent[1, 1], 3),
        "tenAgainstTen": rx.as_decimal(fight.win_probability, 3),
        "evenAt": next(n for n in count(1) if 2 * rx.battle(n, n).win_probability > 1),
        "lossRatio": rx.as_decimal(rx.loss_ratio(), 3),
        "approximateNeed": round(rx.asymptotics().threshold(1000, "90%")),
        "exactNeed": rx.armies_needed(1000, "90%"),
    }


def write_paper(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    write_pieces(folder)
    macros = "".join(f"\\newcommand{{\\{name}}}{{{value}}}\n" for name, value in numbers().items())
    (folder / "numbers.tex").write_text(macros, encoding="utf-8")
    (folder / "paper.tex").write_text(ARTICLE.read_text(encoding="utf-8"), encoding="utf-8")
    if not shutil.which("pdflatex"):
        print(f"Wrote {folder / 'paper.tex'}. pdflatex is not installed, so it was not compiled.")
        return 0
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    if any(subprocess.run(latex, cwd=folder, capture_output=True).returncode for _ in range(2)):  # twice, for \ref
        print(f"pdflatex failed; see {folder / 'paper.log'}", file=sys.stderr)
        return 1
    print(f"Wrote {folder / 'paper.pdf'}")
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="DIR", type=Path)
    try:
        sys.exit(write_paper(parser.parse_args().folder))
    except (OSError, rx.RiskError) as error:
        parser.error(str(error))
