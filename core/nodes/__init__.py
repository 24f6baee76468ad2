"""A node is a machine with its own data folder. This package stops two from using a part that only one can have."""
