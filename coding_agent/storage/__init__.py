"""What is kept between runs, in the data directory of the user."""
