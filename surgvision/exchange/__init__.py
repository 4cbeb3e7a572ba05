"""Giving results to other tools, and taking in their annotations and other labs' models."""
