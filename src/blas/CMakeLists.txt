# It holds its own copy of the library, so that preloading takes one file, and a small product no
# call between libraries.
add_library(wavemm_blas SHARED cblas.cpp engine.cpp fortran.cpp mistakes.cpp)
add_library(wavemm::blas ALIAS wavemm_blas)
target_link_libraries(wavemm_blas PRIVATE wavemm_internal)
target_link_options(wavemm_blas PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(wavemm_blas PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
