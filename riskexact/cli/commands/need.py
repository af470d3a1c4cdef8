"""`need`: the fewest attackers."""

from argparse import Namespace

from riskexact.cli.commands.battle import percent
from riskexact.cli.commands.campaign import path_in_words, path_of, path_setting
from riskexact.cli.delivery import Answer
from riskexact.exact.need import need
from riskexact.model import inputs
from riskexact.output.document import Document, facts
from riskexact.output.setting import plural


def answer(args: Namespace) -> Answer:
    path, wanted = path_of(args), inputs.chance(args.chance, "--chance")
    attackers, chance, with_one_fewer = need(path, wanted)
    rows = [
        ("attackers", "fewest attackers", attackers),
        ("win", f"chance with {attackers}", chance),
        ("win_with_one_fewer", f"chance with {attackers - 1}", with_one_fewer),
        ("wanted", "chance wanted", wanted),
    ]
    lead = [
        f"It takes {plural(attackers, 'attacker')}, with a chance of {percent(chance, args.digits)}. "
        f"With one fewer it is {percent(with_one_fewer, args.digits)}."
    ]
    title = f"The fewest attackers against {path_in_words(path)}"
    return Answer(Document(title, [facts("summary", "", rows)], lead, **path_setting(args, path)))
