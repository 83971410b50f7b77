"""What a user gives the pipeline, and the rows of numbers that are made from it."""
