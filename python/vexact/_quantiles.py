median = None
quantile = None
