"""Each module here is one kind of engine, under the name that `KAIWU_ENGINES` gives it.

It has a function `configured()`, which returns its `Engine` objects. Nothing else needs to know of it.
"""
