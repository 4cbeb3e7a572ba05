"""A made-up recording whose truth is known, for the demo and the tests."""
