"""A request that only gives numbers new values. The model picks them from a list, and code checks the sums."""
