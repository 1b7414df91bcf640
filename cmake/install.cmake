# The program, the plugin headers with their CMake package, and the Python helper.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package ${CMAKE_INSTALL_DATADIR}/cmake/Querist)
set_target_properties(querist PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS querist)
install(TARGETS querist_plugin EXPORT Querist)
install(DIRECTORY include/querist TYPE INCLUDE)
install(EXPORT Querist NAMESPACE querist:: FILE QueristConfig.cmake DESTINATION ${package})
write_basic_package_version_file(QueristConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/QueristConfigVersion.cmake DESTINATION ${package})
install(FILES policies/python/querist_policy.py DESTINATION ${CMAKE_INSTALL_DATADIR}/querist)
