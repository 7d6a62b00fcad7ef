cumsum = None
