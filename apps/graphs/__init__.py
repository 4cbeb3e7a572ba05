"""Who does what to which tissue: datasets, marks, models and timelines."""
