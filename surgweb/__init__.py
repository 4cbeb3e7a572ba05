"""The Django project and the `surgweb` command."""
