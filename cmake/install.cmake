# The installed CMake package, which may be moved, and CPack's archive of it.
include(CMakePackageConfigHelpers)
set(dotcast_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dotcast)

install(TARGETS dotcast EXPORT dotcast_targets)
install(EXPORT dotcast_targets NAMESPACE dotcast:: FILE dotcastTargets.cmake
        DESTINATION ${dotcast_package_dir})
install(FILES ${dotcast_public_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dotcast)
install(DIRECTORY dsl runtime DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dotcast
        FILES_MATCHING PATTERN "*.hpp" REGEX "/dsl/[a-z]+\\.hpp$|/cpu/kernels$" EXCLUDE)

configure_package_config_file(cmake/dotcastConfig.cmake.in dotcastConfig.cmake
                              INSTALL_DESTINATION ${dotcast_package_dir})
write_basic_package_version_file(dotcastConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/dotcastConfig.cmake ${PROJECT_BINARY_DIR}/dotcastConfigVersion.cmake
              cmake/FindSLEEF.cmake cmake/architecture.cmake DESTINATION ${dotcast_package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
