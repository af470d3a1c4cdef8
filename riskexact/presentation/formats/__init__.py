"""The writers, with one file for each format. formulas.py and displays.py set the mathematics for them."""
