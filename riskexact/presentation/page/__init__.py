"""The page for players: one HTML file, made of the files in assets/ and the weights of the rolls."""
