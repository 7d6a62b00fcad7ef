include(CMakePackageConfigHelpers)

set(vexact_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vexact)
write_basic_package_version_file(vexact-config-version.cmake COMPATIBILITY AnyNewerVersion)

file(RELATIVE_PATH library_to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH library_to_fortran ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_DATADIR}/vexact/fortran)
set(package_to_fortran ../../${library_to_fortran})
configure_file(cmake/vexact-config.cmake.in vexact-config.cmake @ONLY)
configure_file(cmake/vexact.pc.in vexact.pc @ONLY)

install(TARGETS vexact_library EXPORT vexact-targets)
install(DIRECTORY include/vexact TYPE INCLUDE)
install(DIRECTORY fortran DESTINATION ${CMAKE_INSTALL_DATADIR}/vexact)
install(EXPORT vexact-targets NAMESPACE vexact:: DESTINATION ${vexact_package_folder})
install(FILES ${PROJECT_BINARY_DIR}/vexact-config.cmake ${PROJECT_BINARY_DIR}/vexact-config-version.cmake
              cmake/vexact-fortran.cmake
        DESTINATION ${vexact_package_folder})
install(FILES ${PROJECT_BINARY_DIR}/vexact.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)
