"""From masks to named tools, their poses and their motion."""
