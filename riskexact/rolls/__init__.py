"""One roll of the dice, exactly.

Read order_statistics.py and outcomes.py first: together they define a roll. face_recursion.py is the fast path for
large rolls, and methods.py chooses between the two and refuses what is too large. The public functions are in
roll.py, ranked_dice.py and derivation_steps.py.

*The definition* is the plain method of the first two files, against which the fast path is tested. A *throw* is what
one side's dice show, highest first, and a *roll* compares a throw of each side. Dice are called *numbered* if they
have no symbol in them, as 3d6 has none and 3dn has one.
"""
