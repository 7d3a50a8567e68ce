"""The loop, and the protocols that choose its moves."""
