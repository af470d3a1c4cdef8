"""Fast paths for large battles. methods.py says when each is used, and tests hold each equal to the definition."""
