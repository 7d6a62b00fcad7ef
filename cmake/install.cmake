include(CMakePackageConfigHelpers)

set(vexact_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vexact)
write_basic_package_version_file(vexact-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS vexact_library EXPORT vexact-targets)
install(DIRECTORY include/vexact TYPE INCLUDE)
install(EXPORT vexact-targets NAMESPACE vexact:: DESTINATION ${vexact_package_folder})
install(FILES cmake/vexact-config.cmake ${PROJECT_BINARY_DIR}/vexact-config-version.cmake
        DESTINATION ${vexact_package_folder})
install(FILES LICENSE TYPE DOC)
