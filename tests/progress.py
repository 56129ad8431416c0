def silently(items, _description):
    """In place of a progress bar."""
    return items
