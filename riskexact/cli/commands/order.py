"""`order`: the law of the k-th highest die, or the joint law of several."""

from argparse import Namespace
from itertools import combinations_with_replacement

from riskexact.cli import options
from riskexact.cli.delivery import Answer
from riskexact.exact.order_statistics import JointOrderStatistics, OrderStatistic, pmf_seconds
from riskexact.model import limits
from riskexact.model.dice import LetterDie, Pool, faces_of, sorted_throws
from riskexact.model.errors import RiskError
from riskexact.model.notation import read_pool
from riskexact.model.progress import progress
from riskexact.output.document import Amount, Cell, Column, Document, Table, facts


def answer(args: Namespace) -> Answer:
    pool, ranks = read_pool(args.pool), args.rank
    law = (OrderStatistic if len(ranks) == 1 else JointOrderStatistics)(pool, ranks)
    if args.plot and not (pool.is_numeric and len(ranks) == 1):
        raise RiskError("--plot needs numbered dice and a single rank, as in 'order 3d6 --rank 1'")
    tables = []  # the moments first, since they check the work that the list shares
    if isinstance(law, OrderStatistic):
        moments = [("mean", "mean", Amount(law.mean)), ("variance", "variance", Amount(law.variance))]
        tables.append(facts("moments", "", moments))
    tables.insert(0, _listed(law, pool, ranks) if pool.is_numeric else _formulas(law, pool, ranks))
    parts = {"setting": [f"Dice: {pool}. Rank 1 is the highest die."], "data": {"pool": str(pool), "ranks": ranks}}
    what = f"die of rank {ranks[0]}" if len(ranks) == 1 else f"dice of ranks {', '.join(map(str, ranks))}"
    document = Document(
        f"The {what} in {pool}", tables, **options.with_validity(parts, "" if pool.is_numeric else law.valid)
    )
    return Answer(document, draw=lambda plots: plots.grouped_bars({"": {r[0]: r[1] for r in tables[0].rows}}, "value"))


def _listed(law: JointOrderStatistics, pool: Pool, ranks: list[int]) -> Table:
    faces = sorted(faces_of(pool.dice))
    count = sorted_throws(pool.dice, len(ranks))
    limits.THROWS.check(count, "ask for fewer ranks")
    if isinstance(law, OrderStatistic):
        columns = [Column("value", "value"), Column("probability", "chance"), Column("cumulative", "at most")]
        return Table("law", "", columns, [[face, law.pmf(face), law.cdf(face)] for face in progress(faces, "faces")])
    limits.WORK.check(count * pmf_seconds(law), "ask for fewer or higher ranks")
    throws = sorted(values[::-1] for values in combinations_with_replacement(faces, len(ranks)))
    rows: list[list[Cell]] = [[*values, law.pmf(*values)] for values in progress(throws, "throws")]
    return Table("law", "", [*(Column(f"rank_{r}", f"rank {r}") for r in ranks), Column("probability", "chance")], rows)


def _formulas(law: JointOrderStatistics, pool: Pool, ranks: list[int]) -> Table:
    taken = {str(die.sides) for die in pool.dice if isinstance(die, LetterDie)}
    names = [name for name in ("kx" if len(ranks) == 1 else "jk") + "lpqrstuvwyzabcefgh" if name not in taken]
    if len(names) < len(ranks):
        raise RiskError("no formula here for so many ranks; fewer would work")
    values = names[: len(ranks)]
    rows = [("pmf", f"chance of showing {', '.join(values)}", law.pmf(*values))]
    if isinstance(law, OrderStatistic):
        rows.append(("cdf", f"chance of at most {values[0]}", law.cdf(values[0])))
    return facts("law", "", rows)
