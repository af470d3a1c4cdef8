"""The editions that the page offers, and what it calls their modifiers."""

from typing import Literal, NamedTuple


class Modifier(NamedTuple):
    """A named rule set that a player switches on. If `most` is over 1 it is counted, and the name is repeated."""

    name: str
    label: str
    side: Literal["attack", "defence"]
    most: int = 1


class MenuEntry(NamedTuple):
    """An edition: the name that always holds in it, if any, and its modifiers."""

    id: str
    label: str
    base: str = ""
    modifiers: tuple[Modifier, ...] = ()


MENU = (
    MenuEntry("classic", "Classic Risk"),
    MenuEntry(
        "global-domination",
        "Global Domination",
        modifiers=(
            Modifier("zombie-attackers", "Zombies attack", "attack"),
            Modifier("capital", "Capital", "defence"),
            Modifier("wall", "Wall", "defence"),
            Modifier("zombie-defenders", "Zombies defend", "defence"),
        ),
    ),
    MenuEntry("risiko", "RisiKo!", "risiko"),
    MenuEntry("risiko-tournament", "RisiKo! tournament", "risiko-tournament"),
    MenuEntry(
        "2210",
        "Risk 2210 A.D.",
        modifiers=(
            Modifier("2210-attack-commander", "Attacking commanders", "attack", most=3),
            Modifier("2210-defence-commander", "Defending commanders", "defence", most=2),
            Modifier("2210-space-station", "Space station", "defence"),
        ),
    ),
    MenuEntry(
        "factions",
        "Factions, Risk 2008",
        modifiers=(
            Modifier("factions-attack-die", "Extra attack die", "attack"),
            Modifier("factions-defence-die", "Extra defence die", "defence"),
        ),
    ),
    MenuEntry(
        "legacy",
        "Risk Legacy",
        modifiers=(
            Modifier("legacy-bunker", "Bunker", "defence"),
            Modifier("legacy-ammo-shortage", "Ammo shortage", "defence"),
            Modifier("legacy-fortification", "Fortification", "defence"),
        ),
    ),
    MenuEntry(
        "lotr",
        "Lord of the Rings",
        modifiers=(
            Modifier("lotr-attack-leader", "Attacking leader", "attack"),
            Modifier("lotr-defence-leader", "Defending leader", "defence"),
            Modifier("lotr-stronghold", "Stronghold", "defence"),
        ),
    ),
    MenuEntry("godstorm", "Godstorm", modifiers=(Modifier("godstorm-war", "God of war", "attack"),)),
    MenuEntry("dominating12-balanced", "Dominating 12, balanced", "dominating12-balanced"),
)
