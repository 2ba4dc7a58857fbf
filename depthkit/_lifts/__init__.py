"""Each of these makes a statistic from another."""
