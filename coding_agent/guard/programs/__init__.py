"""What is known about particular programs."""
