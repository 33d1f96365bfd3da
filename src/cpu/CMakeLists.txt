# The kernels say how to unroll them, and -O3 would only make copies of their loops.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

wavemm_add_part(cpu copy.cpp device.cpp fp8.cpp fused.cpp fused_rows.cpp instruction_sets.cpp
  loop_nest.cpp machine.cpp planner.cpp pool.cpp scratch.cpp small.cpp weights.cpp)
# The compiler vectorises this.
set_source_files_properties(fused_rows.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-trapping-math")
# A wide load of fields that were just stored one by one would stall.
set_source_files_properties(small.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

# One object for each instruction set, and the only code that is compiled with its flags.
wavemm_add_part(cpu_isa isa/portable.cpp)
target_compile_options(wavemm_cpu_isa PRIVATE -fno-exceptions)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_sources(wavemm_cpu_isa PRIVATE isa/avx2.cpp isa/avx512.cpp)
  set_source_files_properties(isa/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
  set_source_files_properties(isa/avx512.cpp PROPERTIES
    COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512vl;-mfma")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_sources(wavemm_cpu_isa PRIVATE isa/neon.cpp)
  set_source_files_properties(isa/neon.cpp PROPERTIES COMPILE_OPTIONS -march=armv8-a)
endif()
