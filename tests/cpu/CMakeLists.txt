vexact_add_tests(cpu SANITIZED)
