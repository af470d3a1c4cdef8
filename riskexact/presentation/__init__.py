"""Results as text, Markdown, LaTeX, CSV, JSON, figures and data frames."""
