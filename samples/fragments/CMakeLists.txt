add_library(sample_host STATIC host.cpp)
target_link_libraries(sample_host PRIVATE Threads::Threads wavemm_warnings)
set_target_properties(sample_host PROPERTIES CXX_STANDARD 17)

# Tests each program at its default sizes, and at SIZES, which reach the wide loads and the edges.
# Before SIZES may come arguments of wavemm_add_gpu_program.
function(add_sample name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SIZES")
  wavemm_add_gpu_program(${name} ${arg_UNPARSED_ARGUMENTS}
    SOURCES ${name}.cpp SIMULATE gfx1100 gfx1201 gfx942 LIBRARIES sample_host)
  foreach(program IN LISTS simulated_programs device_programs)
    add_test(NAME FragmentSample.${program} COMMAND ${program})
    add_test(NAME FragmentSample.${program}/aligned COMMAND ${program} ${arg_SIZES})
    set_tests_properties(FragmentSample.${program} FragmentSample.${program}/aligned PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_sample(simple_gemm SIZES 35 72 40)
add_sample(fast_gemm SIZES 131 136 104)
add_sample(gemv SIZES 37 296)
add_sample(dlrm SIZES 2 67 40)
add_sample(runtime_gemm RUNTIME_COMPILER
  DEFINITIONS WAVEMM_INCLUDE_DIR="${PROJECT_SOURCE_DIR}/include" SIZES 35 72 40)
