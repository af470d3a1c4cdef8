"""With this folder on PYTHONPATH, all runs as it does without the extra `fast`."""

raise ImportError("gmpy2 is hidden")
