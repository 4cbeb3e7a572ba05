"""Tool masks from a tracker log, with no annotation."""
