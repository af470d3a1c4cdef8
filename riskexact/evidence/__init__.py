"""What figures say about the dice behind them: significance, known mistakes and likely causes."""
