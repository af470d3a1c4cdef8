"""One roll of the dice, exactly.

Read order_statistics.py and outcomes.py first: together they define a roll. face_recursion.py is the fast path for
large rolls, and methods.py chooses between the two and refuses what is too large. The public functions are in
roll.py, ranked_dice.py and derivation_steps.py.
"""
