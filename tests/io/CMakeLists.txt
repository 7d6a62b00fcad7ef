if(TARGET vexact_io)
  vexact_add_tests(io vexact_io)
endif()
