"""The vocabulary of Risk: dice, notation, rules, editions, states and stop rules."""
