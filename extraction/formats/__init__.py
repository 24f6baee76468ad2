"""Each kind of file has a reader here, and a row in `table`."""
