"""The best way to fight: when to stop, which stack to roll from, and where to put the defenders."""
