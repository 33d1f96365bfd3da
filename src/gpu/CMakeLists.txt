file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/kernels/*.cuh ${PROJECT_SOURCE_DIR}/kernels/*.hpp
  ${PROJECT_SOURCE_DIR}/include/wavemm/wave/*.hpp)
list(TRANSFORM kernel_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kernel_paths)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${kernel_files}"
    -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp -P ${embed_script}
  DEPENDS ${kernel_paths} ${embed_script}
  VERBATIM)

# Programs that call the CUDA driver themselves link this part too.
wavemm_add_part(cuda_api cuda_api.cpp)
wavemm_add_part(gpu
  context.cpp device.cpp devices.cpp disk_cache.cpp embedded.cpp kernel_code.cpp
  kernel_spec.cpp lines.cpp memory.cpp nvrtc.cpp planner.cpp program.cpp target.cpp tensor_maps.cpp
  tiling.cpp hopper_cost.cpp hopper_plans.cpp tiled_cost.cpp tiled_plans.cpp)
