# Finds what builds whole HIP programs beside the headers in WAVEMM_HIP_INCLUDE_DIR. If there is a
# GPU to build for, sets wavemm_hip_command to the compiler and its flags.

set(WAVEMM_HIP_ARCHS "" CACHE STRING "AMD GPUs to build programs for; if none, this machine's")

function(wavemm_find_hip_toolchain)
  if(NOT WAVEMM_HIP_ARCHS AND NOT EXISTS /dev/kfd)
    return()
  endif()
  cmake_path(GET WAVEMM_HIP_INCLUDE_DIR PARENT_PATH root)

  # ROCm's own compiler knows its folders. scripts/setup.sh fetches the parts for another Clang.
  find_program(rocm_compiler NAMES amdclang++ hipcc PATHS ${root}/bin NO_DEFAULT_PATH NO_CACHE)
  set(command ${rocm_compiler})
  if(NOT rocm_compiler)
    find_program(clang clang++-22 NO_CACHE)
    file(GLOB device_libraries ${root}/lib/llvm-*/lib/clang/*/amdgcn/bitcode)
    list(TRANSFORM device_libraries PREPEND --hip-device-lib-path=)
    set(command ${clang} --hip-path=${root} -idirafter ${root}/include ${device_libraries})
  endif()
  set(folders ${root}/lib ${root}/lib64 ${PROJECT_SOURCE_DIR}/build/rocm/lib)
  find_library(WAVEMM_HIP_LIBRARY amdhip64 HINTS ${folders})
  find_library(WAVEMM_HIPRTC_LIBRARY hiprtc HINTS ${folders})

  set(archs ${WAVEMM_HIP_ARCHS})
  if(NOT archs)
    find_program(lister NAMES amdgpu-arch amdgpu-arch-22 HINTS ${root}/llvm/bin ${root}/lib/llvm/bin
      NO_CACHE)
    execute_process(COMMAND ${lister} OUTPUT_VARIABLE listed ERROR_QUIET)
    string(REGEX MATCHALL "gfx[0-9a-f]+" archs "${listed}")
    list(REMOVE_DUPLICATES archs)
  endif()

  list(GET command 0 compiler)
  if(archs AND compiler AND WAVEMM_HIP_INCLUDE_DIR AND WAVEMM_HIP_LIBRARY AND WAVEMM_HIPRTC_LIBRARY)
    list(TRANSFORM archs PREPEND --offload-arch=)
    set(wavemm_hip_command ${command} -x hip ${archs} -fPIC -Wall -Wextra PARENT_SCOPE)
    return()
  endif()
  set(severity WARNING)
  if(WAVEMM_HIP_ARCHS)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "HIP programs need ROCm 6 or later, which ROCM_PATH may name. GPUs: "
    "'${archs}'; compiler: ${compiler}; headers: ${WAVEMM_HIP_INCLUDE_DIR}; "
    "libraries: ${WAVEMM_HIP_LIBRARY}, ${WAVEMM_HIPRTC_LIBRARY}")
endfunction()

wavemm_find_hip_toolchain()
