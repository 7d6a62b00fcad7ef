vexact_add_tests(core SANITIZED)
