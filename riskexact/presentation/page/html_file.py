"""The entry point for the page."""

import base64
import hashlib
import html
import json
import os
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
from riskexact.presentation.page.bundle import asset, bundled
from riskexact.presentation.page.weights import editions_as_data
from riskexact.rolls.methods import FEWER_DICE, require_rolls


def page(
    rules: RulesLike = None,
    *,
    caption: str | None = None,
    output: str | os.PathLike[str] | None = None,
    **tactics: Unpack[TacticsOptions],
) -> str:
    """A calculator for players, as one HTML file that needs no server and no network.

    Parameters
    ----------
    rules : Rules or str, optional
        House rules, which the page offers first, beside the editions.
    keep, stop_at : int
        What the page starts with. Unlike elsewhere, it counts as the board does unless `keep` is 0.
    caption : str, optional
        A title of your own.
    output : path, optional
        Also write the page there. An old file is replaced only by a whole new one.

    Returns
    -------
    str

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
    text = _filled(printable(caption or "Risk odds"), json.dumps(data, separators=(",", ":")))
    limits.PAGE_SIZE.check(len(text.encode()) / 1000, "use fewer dice or faces")
    if path is not None:
        files.write(path, text.encode())
    return text


def _require_short_rolls(rules: Rules) -> None:
    """Refuse house rules whose rolls would take too long, or would by themselves make the page too large."""
    matchups = BattleQuestion(State(*rules.most_dice), rules).matchups.values()
    limits.PAGE_SIZE.check(sum((each.pairs + 1) * (30 + each.bits / 4) for each in matchups) / 1000, FEWER_DICE)
    require_rolls(matchups)


def _filled(title: str, data: str) -> str:
    style, script = asset("page.css"), bundled("main")
    # The page's own style and script are allowed by their hashes, and nothing else is allowed at all.
    allowed = f"style-src '{_hash(style)}'; script-src '{_hash(script)}'"
    return Template(asset("page.html")).substitute(
        policy=f"default-src 'none'; {allowed}; base-uri 'none'; form-action 'none'",
        title=html.escape(title),
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),  # or a text in it could end its element
        version=__version__,
    )


def _hash(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
