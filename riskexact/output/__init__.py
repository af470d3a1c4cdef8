"""Numbers, tables, graphs and figures, written for people and for programs."""
