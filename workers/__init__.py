"""Celery tasks and the child process of a job: glue between the apps and the library."""
