# The Python package. In a build folder it is package/wavemm, made of links to the sources.
set(package ${PROJECT_BINARY_DIR}/package/wavemm)
if(NOT SKBUILD)
  file(MAKE_DIRECTORY ${package}/bin)
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/wavemm wavemm/*)
  list(REMOVE_ITEM entries __pycache__)
  foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/wavemm/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
  file(CREATE_LINK ../../../wavemm-bench ${package}/bin/wavemm-bench SYMBOLIC)
  foreach(command report tune)
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/commands/wavemm-${command} CONTENT [[#!/bin/sh
PYTHONPATH="@PROJECT_BINARY_DIR@/package:${PYTHONPATH:+$PYTHONPATH:}@PROJECT_SOURCE_DIR@/build/python" \
  exec python3 -c 'import sys, wavemm.commands; sys.exit(wavemm.commands.@command@())' "$@"
]] @ONLY)
    file(COPY ${CMAKE_CURRENT_BINARY_DIR}/commands/wavemm-${command} DESTINATION ${PROJECT_BINARY_DIR}
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  endforeach()
  # The one that scripts/setup.sh installs for, in build/python.
  find_program(Python_EXECUTABLE python3)
endif()

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(nanobind CONFIG QUIET HINTS ${PROJECT_SOURCE_DIR}/build/python/nanobind/cmake)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The wavemm package needs Python's headers (python3-dev)")
  endif()
  message(STATUS "nanobind or Python's headers not found: `make python` builds the Python module")
  return()
endif()

nanobind_add_module(wavemm_python NB_SUPPRESS_WARNINGS
  native/batches.cpp native/module.cpp native/product.cpp native/tensors.cpp)
target_link_libraries(wavemm_python PRIVATE wavemm wavemm_warnings)
set_target_properties(wavemm_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
if(SKBUILD)
  install(TARGETS wavemm_python DESTINATION .)
endif()
