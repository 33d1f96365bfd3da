# What `cmake --install`, CPack and the wheel hold.
include(CMakePackageConfigHelpers)

set_target_properties(wavemm_blas PROPERTIES EXPORT_NAME blas)
set_target_properties(wavemm_sim PROPERTIES EXPORT_NAME sim)
install(TARGETS wavemm wavemm_blas wavemm_sim EXPORT wavemm INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/wavemm TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

if(WAVEMM_BUILD_BENCH)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(wavemm-bench PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  install(TARGETS wavemm-bench)
  if(NOT SKBUILD)
    install(FILES ${PROJECT_BINARY_DIR}/wavemm-rocblas-bench ${PROJECT_BINARY_DIR}/wavemm-hipblaslt-bench TYPE BIN)
  endif()
endif()

if(SKBUILD)
  # A wheel cannot hold links, so each would be another copy.
  set_property(TARGET wavemm wavemm_blas PROPERTY VERSION)
  set_property(TARGET wavemm wavemm_blas PROPERTY SOVERSION)
endif()

set(for_cmake ${CMAKE_INSTALL_LIBDIR}/cmake/wavemm)
install(EXPORT wavemm NAMESPACE wavemm:: FILE wavemm-config.cmake DESTINATION ${for_cmake})
write_basic_package_version_file(wavemm-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/wavemm-config-version.cmake DESTINATION ${for_cmake})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT wavemm.pc CONTENT [[libdir=${pcfiledir}/..
includedir=${libdir}/@to_headers@

Name: wavemm
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lwavemm
]] @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wavemm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The wavemm project")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
