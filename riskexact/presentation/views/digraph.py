from riskexact.presentation.views.chains import require_writable as require_writable  # TEMPORARY: use views.chains
