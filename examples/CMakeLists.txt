set(examples conjugate_gradient demo hello tour)
if(TARGET vexact::mpi)
  list(APPEND examples conjugate_gradient_mpi)
endif()

foreach(name IN LISTS examples)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE vexact::vexact vexact_flags)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()

if(TARGET vexact::mpi)
  target_link_libraries(example_conjugate_gradient_mpi PRIVATE vexact::mpi)
endif()
