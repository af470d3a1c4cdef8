"""One module a command. Each has `answer(args)`."""
