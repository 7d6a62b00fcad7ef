class ArrayAccumulator:
    pass
