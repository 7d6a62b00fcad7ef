if(VEXACT_HAS_CUDA)
  vexact_add_tests(cuda CUDA::cudart_static)
  # Thrust's vectors need nvcc, and are slow to compile, so they have a file to themselves.
  target_sources(cuda_tests PRIVATE thrust_vectors.cu)
endif()
