# cmake --install and CPack. Nothing installed holds an absolute path, so the prefix may be moved.

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Libraries, below the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/plait")
configure_package_config_file(cmake/plait-config.cmake.in plait-config.cmake
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(plait-config-version.cmake COMPATIBILITY AnyNewerVersion)

file(RELATIVE_PATH pc_to_lib "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN PLAIT_SYSTEM_LIBRARIES " -l" pc_system_libraries)
configure_file(cmake/plait.pc.in plait.pc @ONLY)

install(PROGRAMS ${PLAIT_BIN_FILES} TYPE BIN)
install(FILES ${PLAIT_LIB_FILES} TYPE LIB)
install(DIRECTORY include/ bindings/cpp/ TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/plait.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${PROJECT_BINARY_DIR}/plait-config.cmake" "${PROJECT_BINARY_DIR}/plait-config-version.cmake"
              cmake/PlaitTargets.cmake cmake/PlaitCSharp.cmake
        DESTINATION "${package_dir}")
install(FILES LICENSE NOTICES.md DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/plait")

if(PROJECT_IS_TOP_LEVEL)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  else()
    set(CPACK_GENERATOR TGZ)
  endif()
  include(CPack)
endif()
