"""Other people's logs and tables, however they were saved."""
