"""A backup holds all of an installation's data in one file, which either database can write and read."""
