"""The checks of other people's dice code that `riskexact.testing` offers.

- `plans` lists the cases to check, with the right answer and the effort allowed for each, and refuses too much work.
- `cases` checks a function in all those cases, by a proof where that is quick and by a sample elsewhere.
- `calls` calls the function, and `results` reads what it returns.
- `counterexamples` finds dice that show the fault of a function that has failed.
- `definitions` loads the functions of a script or a notebook without running it.
- `proofs` finds a function's exact distribution.
"""
