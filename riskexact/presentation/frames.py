from riskexact.presentation.rendering import to_pandas as to_pandas  # TEMPORARY: import from presentation.rendering
