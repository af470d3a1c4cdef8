"""What every view has."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from riskexact.core import numerals
from riskexact.core.errors import RiskError, quoted
from riskexact.core.numerals import require_fractions
from riskexact.core.values import Value
from riskexact.game.questions import BattleQuestion, Question
from riskexact.game.tactics import Tactics
from riskexact.presentation.document import Cell, Column, Document, Table
from riskexact.presentation.output import Output
from riskexact.presentation.setting import Setting

if TYPE_CHECKING:
    from matplotlib.axes import Axes

R = TypeVar("R")
LOSSES = [Column("attacker_loses", "attacker loses"), Column("defender_loses", "defender loses")]
ARMIES_LEFT = [Column("attackers", "attackers left"), Column("defenders", "defenders left")]
CHANCE = Column("probability", "chance")
_SHORT_FRACTION = 250  # bits, before reducing


VIEWS: dict[type, type["View[Any]"]] = {}


class View(Generic[R]):
    """How one kind of result is shown. Making a view checks its options and limits, and works nothing out.

    A subclass names the classes that it is for, as in `class RollView(View[Roll], shows=[Roll])`, and gives a `title`
    and its `tables`. Further parameters of its `__init__` are the details that `render` takes for it.
    """

    is_graph: ClassVar[bool] = False
    figure_size = 4.75, 3.2  # inches: the width of an article's text, so that the type keeps its size

    def __init_subclass__(cls, shows: Sequence[type] = ()) -> None:
        super().__init_subclass__()
        VIEWS.update(dict.fromkeys(shows, cls))

    def __init__(self, result: R, output: Output) -> None:
        self.result, self.output = result, output
        self.main_table: str | None = None  # the table that CSV holds, if not the first
        self.remarks: list[str] = []

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def typeset_title(self) -> str:
        """The title with its variables between dollar signs, if it has any."""
        return ""

    @cached_property
    def setting(self) -> Setting:
        """The count, dice and rules that the result is for."""
        return Setting([], {})

    def lead(self) -> list[str]:
        """The answer in words."""
        return []

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def bare_tables(self) -> list[str]:
        """The tables that `--bare` keeps. If none is named, that is the main one."""
        return []

    def own_layout(self) -> str | None:
        """The whole text, if the output asked for is not one that the writers of documents make."""
        return None

    def draw(self, axes: "Axes") -> None:
        raise RiskError("this result has no picture; rolls, battles, grids, campaigns and distributions have")

    def was_read_from(self, path: str) -> bool:
        """Whether the result came from this file, which must then not be written over."""
        return False

    @property
    def heading(self) -> str:
        """The user's caption, or else the title."""
        return self.title if self.output.caption is None else self.output.caption

    def document(self) -> Document:
        """Everything that is shown, with the caption and the choice of one table applied."""
        tables, wanted = self.tables(), self.output.table
        names = [table.key for table in tables]
        if missing := [name for name in wanted if name not in names]:
            raise RiskError(f"this answer has no table {quoted(missing[0])}; it has {', '.join(names)}")
        tables, main = [t for t in tables if self.output.shows(t.key)], wanted[-1] if wanted else self.main_table
        if self.output.bare and self.output.format not in ("csv", "json"):
            kept = wanted or self.bare_tables() or [main or tables[0].key]
            tables = [replace(table, title="") for table in tables if table.key in kept]
            return Document(self.heading if self.output.is_numbered else "", tables)
        has_own_title = self.output.caption is not None or self.output.latex_caption is not None
        lead = [f"{self.title}.", *self.lead()] if has_own_title and self.title else self.lead()
        hints = self.setting.hints if self.output.format == "text" else ()
        sentences = [*self.setting.sentences, *hints]
        return Document(
            self.heading, tables, lead, sentences, self.setting.data, main, "" if has_own_title else self.typeset_title
        )

    def percent(self, chance: Value) -> str:
        return numerals.written(numerals.guarded(self.output.digits, percent=True), chance)

    def list_style(self, key: str, count: int, bits: float) -> str:
        """How a list of so many chances shows by default: a page of long fractions helps nobody."""
        if self.output.wants_fractions and self.output.shows(key):
            require_fractions(count, bits)
        return "both" if bits <= _SHORT_FRACTION else "decimal"


class Asked(NamedTuple):
    """What a result answers: its rolls or battles, and anything else that was given, such as a wanted chance."""

    questions: Sequence[Question]
    more: Hashable = None

    @property
    def tactics(self) -> Tactics | None:
        last = self.questions[-1]
        return last.tactics if isinstance(last, BattleQuestion) else None


class ComparableView(View[R]):
    """A view whose results can be set side by side under several rules."""

    drawn_row = 0  # of `side_by_side`, which a figure shows

    @property
    def asked(self) -> Asked:
        raise NotImplementedError

    @classmethod
    def side_by_side(cls, results: Sequence[R]) -> Iterator[tuple[str, list[Cell]]]:
        """The label of each row, and its cell for each result."""
        raise NotImplementedError
