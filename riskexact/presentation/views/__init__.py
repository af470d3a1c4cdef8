"""What each kind of result shows: its title, its tables and its figure."""
