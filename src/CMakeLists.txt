# The library is built from parts. wavemm_internal holds them all, for tests of the insides.
add_library(wavemm SHARED)
add_library(wavemm::wavemm ALIAS wavemm)
add_library(wavemm_internal STATIC)

add_library(wavemm_private INTERFACE)
target_include_directories(wavemm_private INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(wavemm_private INTERFACE
  fmt::fmt-header-only Threads::Threads ${CMAKE_DL_LIBS} wavemm_warnings)
target_link_libraries(wavemm_internal PUBLIC wavemm_private)

# The tests and the bench link these too.
add_library(wavemm_base STATIC core/formatted.cpp linux/system.cpp)
target_include_directories(wavemm_base PRIVATE .)
target_link_libraries(wavemm_base PRIVATE fmt::fmt-header-only)
set_target_properties(wavemm_base PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(wavemm_private INTERFACE wavemm_base)

function(wavemm_add_part name)
  add_library(wavemm_${name} OBJECT ${ARGN})
  target_link_libraries(wavemm_${name} PUBLIC wavemm_private)
  set_target_properties(wavemm_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(wavemm PRIVATE wavemm_${name})
  target_link_libraries(wavemm_internal PRIVATE wavemm_${name})
endfunction()

# Programs that open vendor libraries themselves link this part too.
wavemm_add_part(loader linux/shared_library.cpp)
wavemm_add_part(core core/fusion.cpp core/fusion_arguments.cpp core/fusion_checks.cpp
  core/gating.cpp core/log.cpp core/operand.cpp core/overlap.cpp core/plan.cpp core/plan_cache.cpp core/problem.cpp core/tuning.cpp core/tuning_file.cpp)
find_package(nlohmann_json 3.9 REQUIRED)
target_link_libraries(wavemm_core PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(core/tuning_file.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
wavemm_add_part(api api/backends.cpp api/c_api.cpp api/call.cpp api/compile.cpp)
target_compile_definitions(wavemm_api PRIVATE WAVEMM_VERSION="${PROJECT_VERSION}")
wavemm_add_part(staging staging/staging.cpp)
add_subdirectory(blas)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(opencl)
add_subdirectory(sim)

target_include_directories(wavemm PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# nodelete: worker threads and fork handlers run this code until the process ends.
target_link_options(wavemm PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map LINKER:-z,nodelete)
set_target_properties(wavemm PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
