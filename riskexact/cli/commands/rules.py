"""`rules`: the named rule sets."""

from argparse import Namespace

from riskexact.cli.delivery import Answer
from riskexact.model.editions import EDITIONS
from riskexact.output.document import Column, Document, Table


def answer(args: Namespace) -> Answer:
    rows = [[name, edition.meaning] for name, edition in EDITIONS.items()]
    table = Table("rules", "", [Column("name", "name"), Column("meaning", "meaning")], rows)
    lead = [
        "Names stack, as in --rules capital,wall, and a flag overrides a name.",
        "They follow players' summaries and makers' help pages, not the rule books.",
    ]
    return Answer(Document("The named rule sets", [table], lead))
