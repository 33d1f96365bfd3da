file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/kernels/*.cuh ${PROJECT_SOURCE_DIR}/kernels/*.hpp ${PROJECT_SOURCE_DIR}/kernels/*.cl
  ${PROJECT_SOURCE_DIR}/include/wavemm/wave/*.hpp ${PROJECT_SOURCE_DIR}/include/wavemm/sim/*)
list(TRANSFORM kernel_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kernel_paths)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DFILES=${kernel_files}"
    -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp -P ${embed_script}
  DEPENDS ${kernel_paths} ${embed_script}
  VERBATIM)

# Programs that call a GPU's driver themselves link this part too.
wavemm_add_part(drivers drivers/cuda.cpp drivers/driver.cpp drivers/hip.cpp)
set(once_a_kernel
  absent_device.cpp code_object.cpp disk_cache.cpp kernel_code.cpp drivers/self_check.cpp
  compilers/clang.cpp compilers/compiler.cpp compilers/hiprtc.cpp compilers/nvrtc.cpp
  compilers/rtc.cpp compilers/workshop.cpp)
wavemm_add_part(gpu_runtime ${once_a_kernel} device.cpp embedded.cpp
  drivers/card.cpp drivers/cards.cpp drivers/driver_context.cpp drivers/remote.cpp)
target_link_libraries(wavemm_gpu_runtime PRIVATE nlohmann_json::nlohmann_json)

set(simulating compilers/host.cpp sim/context.cpp sim/device.cpp sim/kernels.cpp sim/simulator.cpp)
wavemm_add_part(gpu_sim ${simulating})
# More would only lengthen the build.
set_source_files_properties(${once_a_kernel} ${simulating}
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
if(NOT CMAKE_CROSSCOMPILING)
  add_dependencies(wavemm wavemm_sim)
endif()

wavemm_add_part(gpu
  kernel_spec.cpp lines.cpp packing.cpp panels.cpp pass.cpp planner.cpp program.cpp recipe.cpp
  target.cpp tensor_maps.cpp
  tiling.cpp decode_plans.cpp mixed_plans.cpp hopper_cost.cpp hopper_plans.cpp tiled_cost.cpp tiled_plans.cpp
  small_cost.cpp small_launch.cpp small_rules.cpp thin_plans.cpp tiny_plans.cpp unstaged_plans.cpp)
