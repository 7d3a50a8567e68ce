"""How often the agent is right: on whole tasks, and a stage at a time. Its speed is in `benchmarks`."""
