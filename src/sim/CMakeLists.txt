find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)

add_library(wavemm_sim SHARED
  address_space.cpp allocations.cpp banks.cpp block.cpp builtins.cpp cluster.cpp hardware.cpp
  hooks.cpp launch.cpp matrix.cpp matrix_layout.cpp module.cpp opcode.cpp races.cpp warpgroup.cpp wave.cpp)
add_library(wavemm::sim ALIAS wavemm_sim)
target_include_directories(wavemm_sim PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(wavemm_sim PRIVATE wavemm_private Boost::context)
# No sanitizer could follow its fibers, and a slow simulator would slow every test on it.
target_compile_options(wavemm_sim PRIVATE -O3 -fno-sanitize=all -fno-plt -fopenmp-simd -fno-strict-aliasing)
# nodelete: fork handlers run this code until the process ends.
target_link_options(wavemm_sim PRIVATE -fno-sanitize=all
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(wavemm_sim PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(${PROJECT_SOURCE_DIR}/cmake/simulate.cmake)
