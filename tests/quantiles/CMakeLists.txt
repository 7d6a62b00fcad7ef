vexact_add_tests(quantiles)
