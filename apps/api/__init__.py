"""The API: lists of every kind of row, and a twin of every page that acts or gives a file."""
