"""Fast paths for large battles. Each is tested equal to the definition."""
