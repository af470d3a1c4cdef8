"""The page for players, assembled into one HTML file.

The file holds the markup, style and scripts from assets/, and the weights of the rolls from editions.py. A browser
loads no JavaScript modules from a file:// address, so the modules are joined into one script here. That needs no
parser, because ESLint's configuration allows them only one form of import and one of export.
"""

import base64
import hashlib
import html
import json
import os
import re
from graphlib import TopologicalSorter
from importlib import resources
from string import Template
from typing import Unpack

from riskexact import __version__
from riskexact.core import files, limits
from riskexact.core.errors import RiskError, printable
from riskexact.game.editions import RulesLike, read_rules
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Rules, State, require_numeric
from riskexact.game.tactics import PAGE, TacticsOptions
from riskexact.presentation.output import Output
from riskexact.presentation.page.editions import editions_as_data
from riskexact.rolls.methods import FEWER_DICE, require_rolls

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|function\*?) (\w+))", re.MULTILINE)


def page(
    rules: RulesLike = None,
    *,
    caption: str | None = None,
    output: str | os.PathLike[str] | None = None,
    **tactics: Unpack[TacticsOptions],
) -> str:
    """Return a calculator for players, as one HTML file that needs no server and no network.

    Parameters
    ----------
    rules : Rules or str, optional
        House rules, which the page offers first, beside the editions.
    keep, stop_at : int
        The values of these two options when the page is opened. Unlike elsewhere, `keep` is 1 by default, so
        that the attackers are counted as they stand on the board, with the one army that must stay behind.
    caption : str, optional
        A title of your own.
    output : path, optional
        Also write the page to this file. An existing file is replaced only once the new one is complete.

    Raises
    ------
    RiskError
        If the defender chooses, the dice have symbols or make the page too large, or the file cannot be written.

    Examples
    --------
    >>> "House rules" in page("risiko,legacy-bunker")
    True
    """
    path = Output.read("text", is_graph=False, is_page=True, caption=caption, output=output).output
    most, start = limits.PAGE_ARMIES, PAGE.read({"keep": 1, **tactics})
    most.check(start.floor)
    defaults = {"keep": start.keep, "stopAt": start.stop_at}
    house_rules = None if rules is None else read_rules(rules)
    if house_rules is not None:
        require_numeric(house_rules, "the page")
        if house_rules.defender_chooses:
            raise RiskError("the page does not model a defender who chooses; 'battle 10 10 --rules dutch' does")
        _require_short_rolls(house_rules)
    bounds = {"armies": most.most, "territories": limits.PAGE_TERRITORIES.most}
    data = {"defaults": defaults, "most": bounds, "editions": editions_as_data(house_rules)}
    text = _html(printable(caption or "Risk odds"), json.dumps(data, separators=(",", ":")))
    limits.PAGE_SIZE.check(len(text.encode()) / 1000, "use fewer dice or faces")
    if path is not None:
        files.write(path, text.encode())
    return text


def _require_short_rolls(rules: Rules) -> None:
    """Raise LimitError if the rolls of these rules would take too long, or would alone make the page too large."""
    matchups = BattleQuestion(State(*rules.most_dice), rules).matchups.values()
    limits.PAGE_SIZE.check(sum((each.pairs + 1) * (30 + each.bits / 4) for each in matchups) / 1000, FEWER_DICE)
    require_rolls(matchups)


def _html(title: str, data: str) -> str:
    """Return the template with everything filled in. `data` is JSON."""
    style, script = _asset("page.css"), _bundled("main")
    # The page's own style and script are allowed by their hashes, and nothing else is allowed at all.
    allowed = f"style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    return Template(_asset("page.html")).substitute(
        policy=f"default-src 'none'; {allowed}; base-uri 'none'; form-action 'none'",
        title=html.escape(title),
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),  # or some text in the data could close its script element
        version=__version__,
    )


def _hash(text: str) -> str:
    """Return the hash by which a content security policy allows this inline style or script."""
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"


def _bundled(entry: str) -> str:
    """Return one script with the entry module and all that it imports, each module after those that it needs."""
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        name = waiting.pop(0)
        if name not in imports:
            imports[name] = [module for _, module in _IMPORT.findall(_asset(f"{name}.js"))]
            waiting += imports[name]
    return "\n".join(["const modules = {};", *map(_scoped, TopologicalSorter(imports).static_order())])


def _scoped(name: str) -> str:
    """Return a module as a function that is called at once, and whose exports go into the object `modules`."""
    source = _asset(f"{name}.js")
    body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = modules.\2;", source))
    return f"modules.{name} = (() => {{\n{body}return {{ {', '.join(_EXPORT.findall(source))} }};\n}})();\n"


def _asset(name: str) -> str:
    return (resources.files(__package__) / "assets" / name).read_text(encoding="utf-8")
