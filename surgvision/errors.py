class InputError(Exception):
    """Something the user can put right. The message names the file, the cause and what to do."""
