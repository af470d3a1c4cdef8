from riskexact.evidence.significance import log_likeliest as log_likeliest  # TEMPORARY: import from significance
