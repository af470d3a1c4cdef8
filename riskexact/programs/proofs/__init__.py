"""The exact distribution of a Python function, from every sequence of its random choices."""
