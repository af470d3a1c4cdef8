"""One roll, exactly. The definition is in order_statistics.py and outcomes.py."""
