"""What someone's figures say about the dice behind them: whether they fit the rules, and if not, why not.

- `significance` tests counts and frequencies against exact chances.
- `mistakes` models the mistakes that dice code is known to make.
- `causes` finds the known mistakes that explain wrong figures for a roll or a battle.
- `odds` finds the causes for tables of win chances, which may also be right but laid out in another way.
- `names` reads what the name of a field or a column says about it.
"""
