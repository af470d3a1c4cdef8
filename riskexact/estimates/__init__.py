"""The time and memory that a question would take, found from the question alone, before the work starts."""
