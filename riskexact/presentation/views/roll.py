import riskexact.presentation.views.rolls  # noqa: F401  # TEMPORARY: tests/test_budget.py should name views.rolls
