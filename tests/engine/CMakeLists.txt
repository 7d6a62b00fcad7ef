find_package(OpenMP REQUIRED COMPONENTS CXX)
vexact_add_tests(engine OpenMP::OpenMP_CXX)
