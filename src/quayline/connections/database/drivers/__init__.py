"""One module for each database product, whose `Driver` is a `Session`."""
