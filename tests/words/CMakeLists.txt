vexact_add_tests(words)

if(VEXACT_HAS_CUDA)
  target_sources(words_tests PRIVATE cuda/streams_test.cpp)
  target_link_libraries(words_tests PRIVATE CUDA::cudart_static)
endif()
