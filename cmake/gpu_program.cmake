# Builds a source with kernels in it for the simulator, and for each GPU toolkit that is installed.

set(WAVEMM_CUDA_ARCHS 80 90 CACHE STRING "NVIDIA GPUs to build programs for; the last also as PTX")

find_package(CUDAToolkit 12 QUIET)
include(${CMAKE_CURRENT_LIST_DIR}/hip_toolchain.cmake)
add_custom_target(hip-programs)

# Compiles SOURCES with COMPILER (a command and its flags) and links them as the program TARGET.
# CMake's own CUDA and HIP languages cannot share a source file with a C++ target.
function(wavemm_add_device_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;COMPILER")
  add_executable(${target})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(includes "$<FILTER:${includes},EXCLUDE,^/usr/include$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.${stem}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${arg_COMPILER} -std=c++17 -O3
        "-I$<JOIN:${includes},;-I>" "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
        -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMENT "Building ${stem} for ${target}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
endfunction()

# wavemm_add_gpu_program(NAME SOURCES file... [SIMULATE arch...] [LIBRARIES target...]
#                        [DEFINITIONS macro...] [RUNTIME_COMPILER])
#
# Adds NAME-ARCH for each simulated GPU (gfx1201:wave64 gives NAME-gfx1201-wave64), NAME-cuda
# where nvcc is installed, and NAME-hip where there is an AMD GPU to build for. Lists them in the
# variables simulated_programs and device_programs. The sources are C++17, and may include
# "samples/fragments/gpu.hpp". RUNTIME_COMPILER links NVRTC or hipRTC.
function(wavemm_add_gpu_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "RUNTIME_COMPILER" "" "SOURCES;SIMULATE;LIBRARIES;DEFINITIONS")
  set(simulated "")
  set(device "")

  foreach(arch IN LISTS arg_SIMULATE)
    string(REPLACE ":" "-" target ${name}-${arch})
    add_executable(${target} ${arg_SOURCES})
    wavemm_simulate(${target} ${arch})
    target_link_libraries(${target} PRIVATE wavemm_warnings)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 17)
    if(simulated)
      # Or clang-tidy would read the source once for each GPU.
      set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    list(APPEND simulated ${target})
  endforeach()

  # Only from 12.8 can CUDA's runtime load what NVRTC makes.
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND
     (NOT arg_RUNTIME_COMPILER OR (TARGET CUDA::nvrtc AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)))
    list(TRANSFORM WAVEMM_CUDA_ARCHS REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0"
      OUTPUT_VARIABLE codes)
    list(GET WAVEMM_CUDA_ARCHS -1 newest)
    wavemm_add_device_program(${name}-cuda SOURCES ${arg_SOURCES}
      COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} -x cu ${codes}
        -gencode=arch=compute_${newest},code=compute_${newest})
    target_link_libraries(${name}-cuda PRIVATE
      CUDA::cudart_static $<$<BOOL:${arg_RUNTIME_COMPILER}>:${CUDA_nvrtc_LIBRARY}>)
    list(APPEND device ${name}-cuda)
  endif()

  if(wavemm_hip_command)
    wavemm_add_device_program(${name}-hip SOURCES ${arg_SOURCES} COMPILER ${wavemm_hip_command})
    target_link_libraries(${name}-hip PRIVATE
      ${WAVEMM_HIP_LIBRARY} $<$<BOOL:${arg_RUNTIME_COMPILER}>:${WAVEMM_HIPRTC_LIBRARY}>)
    # conda's HIP runtime needs the newer C++ library that lies beside it.
    target_link_options(${name}-hip PRIVATE LINKER:--allow-shlib-undefined)
    add_dependencies(hip-programs ${name}-hip)
    list(APPEND device ${name}-hip)
  endif()

  foreach(target IN LISTS simulated device)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${target} PRIVATE ${arg_DEFINITIONS})
    target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  endforeach()
  set(simulated_programs ${simulated} PARENT_SCOPE)
  set(device_programs ${device} PARENT_SCOPE)
endfunction()
