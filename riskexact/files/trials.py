"""One row of a log as a trial: its dice, its result, and whether the two can be right."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from riskexact.core.errors import RiskError, quoted
from riskexact.evidence.names import DEFENDER, headings, what_name_says
from riskexact.files import cells
from riskexact.files.cells import Figure, figure_of
from riskexact.files.choices import DICE, LEFT, LOSES, option_for
from riskexact.files.columns import Columns, Rows, Subject, Thrown
from riskexact.game.dice import Die, faces_of
from riskexact.game.questions import BattleQuestion
from riskexact.game.rules import Hand, Losses
from riskexact.simulation.referee import judge

SIDES = ("attacker", "defender")
_TRUTHS = dict.fromkeys(("true", "1"), True) | dict.fromkeys(("false", "0"), False)
_WON = dict.fromkeys(("win", "won"), True) | dict.fromkeys(("loss", "lost"), False)
_TOTAL = re.compile(r"(?:(?:grand |sub)?totals?|sum):?", re.IGNORECASE)
Row = Sequence[str]


class Trial(NamedTuple):
    thrown: Thrown | None  # which roll it is; None for a battle, and for dice that are no roll of the rules
    outcome: Hashable
    throws: Sequence[Sequence[int]]
    weight: int  # how many trials the row stands for
    fault: str | None  # why it cannot be right, whatever the luck


class _Claim(NamedTuple):
    """What one column, or one group of them, says of the result."""

    role: str
    attacker: int | None = None  # losses
    defender: int | None = None
    won: bool | None = None  # of a battle


def trial_reader(columns: Columns, subject: Subject, first_rows: Rows) -> "RollReader | BattleReader":
    if isinstance(subject.question, BattleQuestion):
        return BattleReader(columns, subject.question)
    return RollReader(columns, subject, first_rows)


def is_row_of_totals(row: Row) -> bool:
    """Return whether some cell of the row is a word such as "Total"."""
    return any(_TOTAL.fullmatch(cells.bare(cell)) for cell in row)


class _Reader:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns

    def require_no_totals(self, row: Row) -> None:
        """Raise RiskError for a row that sums up the others."""
        for place in (0, *self._columns.used):
            if _TOTAL.fullmatch(cells.bare(row[place])):
                raise RiskError(f"{quoted(row[place])} starts a row of totals, which is no trial; remove it")

    def _weight(self, row: Row) -> int:
        self.require_no_totals(row)
        return next((cells.large_number(*cell) for cell in self._cells(row, "count")), 1)

    def share(self, row: Row) -> Figure:
        ((text, name),) = self._cells(row, "share")
        if (figure := figure_of(text)) is None or figure.bound:
            raise RiskError(f"{name} is {quoted(cells.bare(text))}, not a share such as 0.372 or 37.2%")
        return figure

    def _cells(self, row: Row, role: str) -> list[tuple[str, str]]:
        """The text and the name of each of the role's cells."""
        names = self._columns.names
        return [(row[place], names[place] or f"#{place + 1}") for place in self._columns.roles.get(role, ())]

    def _losses(self, row: Row) -> Iterator[_Claim]:
        for role, side in zip(LOSES, SIDES):
            yield from (_Claim(role, **{side: cells.number(*cell)}) for cell in self._cells(row, role))  # type: ignore[arg-type]
        if both := self._cells(row, "losses"):
            yield _Claim("losses", *cells.pair(" ".join(text for text, _ in both), both[0][1]))

    def _combined(self, claims: Sequence[_Claim]) -> tuple[_Claim, str | None]:
        """What the claims say between them, and a fault if they disagree.

        If the user has not said that a column holds a result, it may mean something else. Then
        this raises RiskError, since the data may well be right.
        """
        known: dict[str, object] = {}
        for claim in claims:
            for part, value in zip(claim._fields[1:], claim[1:]):
                if value is not None and known.setdefault(part, value) != value:
                    place = self._columns.roles[claim.role][0]
                    fault = f"{self._columns.named([place])} does not agree with the row's other results"
                    if claim.role in self._columns.chosen:
                        return _Claim("", **known), fault  # type: ignore[arg-type]
                    names = self._columns.names
                    raise RiskError(
                        f"{fault}; give {option_for(names, place, claim.role)} if it should, "
                        f"or {option_for(names, place)} if it means something else"
                    )
        return _Claim("", **known), None  # type: ignore[arg-type]


class BattleReader(_Reader):
    """A row is a whole battle. Its outcome is the losses, or as much of them as the columns tell."""

    def __init__(self, columns: Columns, question: BattleQuestion) -> None:
        super().__init__(columns)
        self._question, self._start, roles = question, question.start, columns.roles
        if any(role in roles for role in (*DICE, "pairs_won")) or not columns.has_results:
            raise RiskError(
                "dice and pairs belong to one roll, and a battle's log has a row a battle; use --roll or --rolls"
            )
        self._knows = [any(role in roles for role in (LOSES[side], LEFT[side], "losses")) for side in (0, 1)]
        self._knows_winner = "outcome" in roles and not self._knows[1]

    @property
    def meaning(self) -> str:
        if all(self._knows):
            return "Losses as (attacker, defender)"
        parts = [f"the {side}'s losses" for side, knows in zip(SIDES, self._knows) if knows]
        return ", and ".join(parts + ["whether the attacker won"] * self._knows_winner).capitalize()

    @property
    def reshape(self) -> Callable[[Losses], Hashable] | None:
        """How an outcome follows from the losses, unless it is the losses."""
        return None if all(self._knows) else lambda lost: self._outcome(*lost, self._is_won(lost[1]))

    def trial(self, row: Row) -> Trial:
        weight, claims = self._weight(row), list(self._losses(row))
        for role, side, start in zip(LEFT, SIDES, self._start):
            claims += (_Claim(role, **{side: start - cells.number(*cell)}) for cell in self._cells(row, role))  # type: ignore[arg-type]
        claims = [c if c.defender is None else c._replace(won=self._is_won(c.defender)) for c in claims]
        for cell in self._cells(row, "outcome"):
            claims.append(_Claim("outcome", won=_attacker_won(*cell)))
        known, fault = self._combined(claims)
        return Trial(None, self._outcome(known.attacker, known.defender, known.won), (), weight, fault)

    def _is_won(self, defenders_lost: int) -> bool:
        return self._question.is_won(self._start.after(Losses(0, defenders_lost)))

    def _outcome(self, attacker: int | None, defender: int | None, won: bool | None) -> Hashable:
        if all(self._knows):
            return Losses(attacker, defender)
        parts = [
            part for part, is_known in zip((attacker, defender, won), (*self._knows, self._knows_winner)) if is_known
        ]
        return parts[0] if len(parts) == 1 else tuple(parts)


class RollReader(_Reader):
    """A row is one roll. Its outcome is the losses that it states, or else those of its dice."""

    meaning, reshape = "Losses as (attacker, defender)", None

    def __init__(self, columns: Columns, subject: Subject, first_rows: Rows) -> None:
        super().__init__(columns)
        self._subject, self._largest = subject, max(subject.matchups)
        each = subject.matchups[self._largest].matchup
        self._hands = each.attack, each.defend
        if any(role in columns.roles for role in LEFT):
            raise RiskError("armies left say nothing about one roll; use --battle, or log the losses")
        if subject.is_mixed and DICE[0] not in columns.roles:
            raise RiskError(
                "with --rolls each row needs its dice; name them with --column attacker_dice=... and defender_dice=..."
            )
        self.shown = self._largest  # of each side's dice; fewer if the log holds only the highest
        if columns.has_faces and not subject.is_mixed:
            self.shown = self._dice_shown(first_rows, each.pairs)

    def trial(self, row: Row) -> Trial:
        weight, throws, thrown, fault = self._weight(row), [], self._largest, None
        if self._columns.has_faces:
            throws = self._throws(row)
            thrown = (len(throws[0]), len(throws[1])) if self._subject.is_mixed else thrown
        elif DICE[0] in self._columns.roles:
            (attack,), (defend,) = ([cells.number(*cell) for cell in self._cells(row, role)] for role in DICE)
            if (thrown := (attack, defend)) != self._largest and not self._subject.is_mixed:
                raise RiskError(f"it has {attack} dice against {defend}; for a log of several match-ups use --rolls")
        if not self._subject.allows(thrown):
            return Trial(None, None, (), weight, "the rules have no roll of {} dice against {}".format(*thrown))
        each = self._subject.matchups[thrown].matchup
        stated, fault = self._stated(row, each.pairs)
        shown = thrown if self._subject.is_mixed else self.shown
        for side, throw, hand, count in zip(SIDES, throws, (each.attack, each.defend), shown):
            if len(throw) != count or not _can_show(hand, throw):
                fault = fault or f"the {side}'s {hand} cannot show {quoted(throw)}"
        due = judge(each, *throws) if tuple(map(len, throws)) == shown else None
        if stated and due and stated != due:
            fault = (
                fault or f"{' against '.join(map(quoted, throws))} costs {tuple(due)}, but the row says {tuple(stated)}"
            )
        return Trial(thrown, stated or due, throws, weight, fault)

    def _stated(self, row: Row, pairs: int) -> tuple[Losses | None, str | None]:
        claims = list(self._losses(row))
        for cell in self._cells(row, "outcome"):
            by_word = {word: losses for losses, word in headings(pairs).items()}
            word = cells.outcome(*cell)
            if word not in by_word and "-" not in word:
                return None, f"a roll of {pairs} pair{'s' * (pairs > 1)} cannot be a draw"
            is_split = len(claims) > 1 and all(claim.attacker != 0 != claim.defender for claim in claims)
            if is_split and "outcome" not in self._columns.chosen and word in ("Attacker", "Defender"):
                continue  # a column of winners may give a split roll to one side, and the losses say what it was
            claims.append(_Claim("outcome", *(by_word.get(word) or cells.pair(word, "")[::-1])))
        if won := self._cells(row, "pairs_won"):
            if not (truths := [truth for cell in won for truth in cells.truths(*cell)]) or len(truths) < pairs:
                raise RiskError(f"it says who won {len(truths)} pairs, but {pairs} are compared")
            claims.append(_Claim("pairs_won", truths.count(False), truths.count(True)))
        if not claims:
            return None, None
        (_, attacker, defender, _), fault = self._combined(claims)
        attacker = pairs - (defender or 0) if attacker is None else attacker
        return Losses(attacker, pairs - attacker if defender is None else defender), fault

    def _dice_shown(self, first_rows: Rows, pairs: int) -> Thrown:
        shapes: Counter[Thrown] = Counter()
        for row in first_rows:
            try:
                attack, defend = self._throws(row)
            except RiskError:  # which the real pass reports, with its line
                continue
            shapes[len(attack), len(defend)] += 1
        smaller = [shape for shape in shapes if shape != self._largest and all(map(int.__le__, shape, self._largest))]
        if not smaller:
            return self._largest
        if len(shapes) > 1 or min(smaller[0]) < pairs:
            raise RiskError(
                "some rows have {} dice against {}; for other match-ups than this roll use --rolls".format(*smaller[0])
            )
        for hand, count in zip(self._hands, smaller[0]):
            if count < len(hand.dice) and (len(hand.bonus) > count or min(hand.bonus, default=0) < 0):
                raise RiskError("with this bonus any die may be compared, so the log needs them all")
        return smaller[0]

    def _throws(self, row: Row) -> list[list[int]]:
        return [self._throw(self._cells(row, role), hand) for role, hand in zip(DICE, self._hands)]

    def _throw(self, written: list[tuple[str, str]], hand: Hand) -> list[int]:
        (text, name), *others = written
        if others:
            while len(written) > 1 and cells.is_absent(written[-1][0]):
                written = written[:-1]
            throw = [cells.number(*cell) for cell in written]
        elif re.fullmatch(r"\d+,0+", cells.bare(text)):
            throw = [cells.number(text, name)]
        elif not (throw := cells.numbers(text, name)):
            raise RiskError(f"{name} is empty")
        faces = faces_of(hand.dice)
        is_run_together = len(throw) == 1 < len(digits := str(throw[0])) and throw[0] > 0  # as in 653
        if is_run_together and (len(digits) == len(hand.dice) or (len(digits) < len(hand.dice) and max(faces) < 10)):
            throw = list(map(int, digits))
        while self._subject.is_mixed and len(throw) > 1 and throw[-1] == 0 not in faces:
            if not self._columns.has_results:  # which would tell a die that shows 0 from one that is missing
                raise RiskError(f"{name} has a 0, which could be a face or no die; leave the cell empty for no die")
            throw.pop()
        return throw


def _attacker_won(cell: str, heading: str) -> bool:
    """Return whether the attacker won the battle. Under a heading such as `defender_won`, true means that he lost."""
    text, says = cells.bare(cell).lower(), what_name_says(heading)
    is_of_attacker, is_of_winning = says.side != DEFENDER, says.counted != "losses"
    if text in _TRUTHS:
        return _TRUTHS[text] == (is_of_attacker == is_of_winning)
    if text in _WON:
        return _WON[text] == is_of_attacker
    if (word := cells.outcome(cell, heading)) not in ("Attacker", "Defender"):
        raise RiskError(f"{heading} is {quoted(cell)}, but a battle is won by the Attacker or the Defender")
    return (word == "Attacker") == is_of_winning


def _can_show(hand: Hand, throw: Sequence[int]) -> bool:
    """Whether each face can be given to a die of its own."""
    kinds: Counter[Die] = Counter(hand.real_dice)
    unused = {tuple(kinds.values())}
    for face in throw:
        able = [index for index, die in enumerate(kinds) if face in die.weights]
        unused = {(*left[:i], left[i] - 1, *left[i + 1 :]) for left in unused for i in able if left[i]}
    return bool(unused)
