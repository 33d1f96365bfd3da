# Fails unless Clang compiles, for a real GPU, a call of every builtin that the simulator offers it.
find_program(clang clang++-22)
if(NOT clang)
  message("Skipped: there is no clang++-22")
  return()
endif()

string(REGEX MATCH "gfx([0-9a-f]+)" gpu ${ARCH})
set(simulated -DWAVEMM_SIM_GFX=0x${CMAKE_MATCH_1} @${SOURCE}/include/wavemm/sim/clang.flags)
set(real -x hip -nogpulib -nogpuinc --offload-device-only --no-gpu-bundle-output
  --offload-arch=${gpu} -O1 -flax-vector-conversions=none -Werror=implicit-int-conversion
  -Werror=shorten-64-to-32)
if(ARCH MATCHES wave64)
  list(APPEND simulated -DWAVEMM_SIM_WAVE64)
  list(APPEND real -mwavefrontsize64)
endif()

function(compile result)
  execute_process(OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY COMMAND
    ${clang} -std=c++17 -I${SOURCE}/include ${ARGN} ${SOURCE}/tests/sim/kernels/builtins.cpp -o -)
  string(REGEX MATCHALL "__builtin_amdgcn_[a-z0-9_]+" ${result} "${text}")
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

compile(ignored ${real} -S)
compile(called ${real} -E)
compile(offered ${simulated} -E)
list(REMOVE_ITEM offered ${called})
if(offered OR NOT called MATCHES "wmma|mfma")
  message(FATAL_ERROR "Not shown to exist on ${ARCH}: ${offered}")
endif()
