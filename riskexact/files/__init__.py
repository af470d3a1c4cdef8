"""Checks of other people's files: logs of rolls or battles, tables of odds, and students' tables.

Start reading at verify.py. A file becomes lines in sources.py and sheets.py, the lines become rows of text in
tables.py, and cells.py and columns.py say what the text means. Each kind of file then has its own reading and verdict.
"""
