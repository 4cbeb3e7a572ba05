"""Working together, and showing results to people outside: safely by default."""
