"""A verdict on each kind of file that `verify` reads."""
