if(TARGET vexact_io)
  vexact_add_tests(io SANITIZED vexact_io)
endif()
