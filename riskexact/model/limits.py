"""Every limit on the size of a question. docs/limits.md explains each.

Where sizes multiply, the work is estimated before it starts. The estimate is a function of
the question alone, never of a clock, so the same question is accepted on every machine.
"""

from dataclasses import dataclass

from riskexact.model.errors import LimitError


@dataclass(frozen=True)
class Limit:
    name: str
    most: int

    def check(self, size: float, advice: str = "") -> None:
        if size > self.most:
            asked = f"{round(size):,}" if size < 10**15 else "far more"
            raise self.passed(f"this needs {asked}" + (f"; {advice}" if advice else ""))

    def passed(self, detail: str) -> LimitError:
        return LimitError(f"the limit on {self.name} is {self.most:,}: {detail}")


ARMIES = Limit("armies a side", 100_000)
DICE = Limit("dice a side", 50)
FACES = Limit("faces of a die", 10_000)
FACE_VALUE = Limit("the size of a face or bonus", 1_000_000)
CHANCE_DIGITS = Limit("digits in the chances of a loaded die", 100)
NOTATION = Limit("characters in a pool of dice", 100_000)
PLACEMENTS = Limit("ways to place one side's dice", 400_000)
PATH = Limit("territories on a path", 200)

WORK = Limit("estimated work in seconds", 300)
MEMORY = Limit("estimated memory in MB", 2_000)

FORMULA_DICE = Limit("dice a side in a formula", 12)
FORMULA_CASES = Limit("cases of a formula", 60)
FORMULA_DEGREE = Limit("the degree of a formula", 200)
FORMULA_TERMS = Limit("terms of a formula", 1_500)
FORMULA_WORK = Limit("estimated work on a formula in seconds", 60)
FORMULA_STATES = Limit("states of a matrix of formulas", 36)
FORMULA_ARMIES = Limit("the fixed armies of a formula", 40)

TABLE_CELLS = Limit("cells of a table", 1_000_000)
THROWS = Limit("throws listed one by one", 20_000)
CHAIN_STATES = Limit("states of a chain", 500_000)
MATRIX_STATES = Limit("states of a matrix or TikZ picture", 500)
DIGITS = Limit("decimal places", 1_000)
PRINTED_DIGITS = Limit("digits in one output", 200_000_000)

TRIALS = Limit("simulated trials", 1_000_000_000)
REPORT_ROWS = Limit("simulated rows of a report", 100)
COUNTED_TRIALS = Limit("trials in given counts", 10**12)
CASES = Limit("cases examined one by one", 5_000_000)
PROOF_PATHS = Limit("paths of a proof", 500_000)
PROOF_DRAWS = Limit("random choices on one path of a proof", 200)
LOG_LINE = Limit("characters in a line of a log", 100_000)


def seconds(steps: float, bits: float = 0, overhead: float = 1.0) -> float:
    """Estimated time of `steps` multiply-and-adds on integers of `bits` bits.

    `overhead` is the microseconds that the interpreter spends on each, whatever its size.
    """
    return steps * (overhead + bits / 10_000) / 1e6


def megabytes(numbers: float, bits: float) -> float:
    """Estimated memory of so many integers of `bits` bits."""
    return numbers * (bits / 7.5 + 100) / 1e6


def check_fractions(count: int, bits: float) -> None:
    """Refuse to reduce and print more or longer fractions than anyone could wait for."""
    advice = "ask for decimals, in a format other than JSON, or for fewer armies"
    PRINTED_DIGITS.check(count * bits * 0.6, advice)
    WORK.check(count * bits**2 * 6e-12, advice)  # both the gcd and the writing are quadratic
