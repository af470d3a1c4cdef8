"""`campaign`: a path of territories."""

from argparse import Namespace
from typing import Any

from riskexact.cli import options
from riskexact.cli.commands.battle import percent
from riskexact.cli.delivery import Answer
from riskexact.exact.campaigns import Campaign, Path, campaign_bits
from riskexact.model import inputs
from riskexact.model.distribution import unreduced
from riskexact.output import setting
from riskexact.output.document import Column, Document, Table, facts


def answer(args: Namespace) -> Answer:
    path, attackers = path_of(args), inputs.armies(args.attackers, "attackers")
    shown = options.list_numbers(args, "survivors", attackers, campaign_bits(path.grounds(attackers)))
    result = Campaign(attackers, path)
    labels = [options.rules_label(args, own) for _, own in options.territories_of(args)]
    columns = [Column(name, name) for name in ("step", "defenders", "rules")]
    steps = zip(path.territories, labels, result.step_probabilities)
    rows = [[n, territory.defenders, label, chance] for n, (territory, label, chance) in enumerate(steps, 1)]
    left = {end.attackers: chance for end, chance in unreduced(result.survivors).items() if not end.defenders}
    tables = [
        Table("steps", "", [*columns, Column("probability", "chance of getting past it")], rows, "decimal"),
        facts("summary", "", [("win", "attacker takes them all", result.win_probability)]),
    ]
    if left:
        columns = [Column("attackers", "attackers left"), Column("probability", "chance")]
        title = "The chance of taking the whole path with so many left"
        tables.append(Table("survivors", title, columns, list(left.items()), shown))
    lead = [f"The attacker takes the whole path {percent(result.win_probability, args.digits)} of the time."]
    title = f"{setting.plural(attackers, 'attacker')} against {path_in_words(path)}"
    document = Document(title, tables, lead, **path_setting(args, path, attackers=attackers))
    across = "attackers left (the bars add up to the chance of taking the whole path)"
    return Answer(document, draw=lambda plots: plots.grouped_bars({"": left or {0: result.win_probability}}, across))


def path_of(args: Namespace) -> Path:
    territories = [(defenders, options.rules_of(args, own)) for defenders, own in options.territories_of(args)]
    return Path.read(territories, None, args.keep, args.stop_at)


def path_in_words(path: Path) -> str:
    first, *later = (territory.defenders for territory in path.territories)
    return ", ".join(map(str, [first, *later])) + " defenders in turn" if later else setting.plural(first, "defender")


def path_setting(args: Namespace, path: Path, **data: Any) -> dict[str, Any]:
    """The `setting` and `data` of a document about a path: each of its rule sets once."""
    sentences = options.count_setting(args)
    if len(path.territories) > 1:
        sentences.append("All survivors move on, except one that stays in each territory taken.")
    for (_, own), (_, rules) in zip(options.territories_of(args), path.territories):
        sentences.append(options.rules_sentence(args, rules, own))
    listed = [{"defenders": defenders, "rules": setting.rules_as_data(rules)} for defenders, rules in path.territories]
    data |= {"keep": args.keep, "stop_at": args.stop_at, "territories": listed}
    return {"setting": list(dict.fromkeys(sentences)), "data": data}
