"""How fast the agent is, as ratios within one run. How often it is right is in `evals`."""
