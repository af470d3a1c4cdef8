import riskexact.presentation.views.battles  # noqa: F401  # TEMPORARY: tests/test_budget.py should name views.battles
