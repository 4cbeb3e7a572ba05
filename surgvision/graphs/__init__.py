"""Scene graphs: which tool does what to which tissue."""
