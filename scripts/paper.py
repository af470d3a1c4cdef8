"""Write a short sample article from riskexact's own output, and compile it if pdflatex is present.

    python scripts/paper.py DIR

Needs the extra `plot`. Each table and formula is a file of its own, made through the Python API.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import riskexact as rx

ARTICLE = r"""\documentclass{article}
\usepackage{amsmath,booktabs,graphicx}
\renewcommand{\topfraction}{0.95}
\renewcommand{\textfraction}{0.05}
\renewcommand{\floatpagefraction}{0.8}
\setcounter{totalnumber}{5}
\setcounter{topnumber}{4}
\title{The dice of Risk, exactly}
\author{}
\date{}
\begin{document}
\maketitle

\section{One roll}
The attacker throws up to three dice and the defender up to two. Highest is compared with highest and
second with second. The lower die loses an army, and the attacker loses ties. Table~1 lists every roll.
\input{rolls}

With $n$ sides in place of six, each chance is a rational function of $n$ (Table~2). Ties vanish as $n$
grows, which leaves the limits in Table~3.
\input{sides}
\input{limits}

\section{Other editions}
In Risk 2210 A.D.\ a commander turns one die into an eight-sided one, and a space station does so for
all defenders (Tables 4 and 5). In Risk Factions a bonus die adds no pair (Table~6).
\input{commander}
\input{station}
\input{factions}

\section{Whole battles}
Rolls are repeated until one side has no armies left. The armies form an acyclic Markov chain, which gives
Table~7 and Figure~1.
\input{battles}
\begin{figure}[htbp]
\centering
\includegraphics[width=0.8\linewidth]{heat-map}
\caption{The attacker's chance with up to 30 armies a side.}
\end{figure}
\end{document}
"""


def write_paper(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)

    def piece(name: str, result: object, caption: str, **options: Any) -> None:
        rx.render(result, caption=caption, output=folder / f"{name}.tex", **options)

    in_sides = rx.roll("3dn", "2dn")
    piece("rolls", rx.roll_table(), "Every roll of classic Risk", table="rolls", numbers="decimal")
    piece("sides", in_sides, "Three dice against two, with n sides each", table="outcomes")
    piece("limits", in_sides, "The limits as the number of sides grows", table="limits")
    for name, rules, caption in [
        ("commander", "2210-attack-commander", "Risk 2210: an attacking commander"),
        ("station", "2210-space-station", "Risk 2210: a space station"),
        ("factions", "factions-attack-die,factions-defence-die", "Risk Factions: a bonus die for each side"),
    ]:
        piece(name, rx.roll(rules=rules), caption, table="outcomes")
    piece("battles", rx.grid(10, 10), "The attacker's chance of winning; attackers down, defenders across", digits=3)
    rx.render(rx.grid(30, 30), output=folder / "heat-map.md", plot=folder / "heat-map.pdf")
    (folder / "paper.tex").write_text(ARTICLE, encoding="utf-8")
    if not shutil.which("pdflatex"):
        print(f"Wrote {folder / 'paper.tex'}. pdflatex is not installed, so it was not compiled.")
        return 0
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    if subprocess.run(latex, cwd=folder, capture_output=True).returncode:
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
