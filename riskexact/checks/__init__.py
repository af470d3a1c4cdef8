"""Someone's trials held against exact answers, and what probably went wrong."""
