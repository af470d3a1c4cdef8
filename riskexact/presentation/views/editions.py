"""The named rule sets."""

from riskexact.game.editions import Editions
from riskexact.presentation.document import Column, Table
from riskexact.presentation.views.base import View


class EditionsView(View[Editions], shows=[Editions]):
    title = "The named rule sets"

    def lead(self) -> list[str]:
        return [
            "Names stack, as in --rules capital,wall, and a flag overrides a name.",
            "They follow players' summaries and makers' help pages, not the rule books.",
        ]

    def tables(self) -> list[Table]:
        return [Table("rules", "", [Column("name", "name"), Column("meaning", "meaning")], list(self.result.items()))]
