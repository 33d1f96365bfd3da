# What the bench and the tests share: inputs, devices, and a reference that is independent of wavemm.
add_library(wavemm_harness STATIC
  cpu_device.cpp device.cpp fused_values.cpp fusion.cpp gpu_device.cpp opencl_device.cpp random.cpp reference.cpp sample.cpp
  simulated_device.cpp sums.cpp tolerance.cpp types.cpp)
target_link_libraries(wavemm_harness PUBLIC wavemm_private 
  PRIVATE wavemm_drivers wavemm_loader wavemm_opencl_api)
# Unoptimised, the reference would take most of a debug build's test time.
target_compile_options(wavemm_harness PRIVATE -O3)
# Under a sanitizer, its inner loops would.
set_source_files_properties(sums.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
