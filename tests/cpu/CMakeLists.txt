wavemm_add_tests(cpu NO_DISCOVERY
  SOURCES conversions_test.cpp emulated_amx.cpp machine_test.cpp plans_test.cpp pool_test.cpp trial.cpp
  LIBRARIES wavemm_internal wavemm_harness)
wavemm_discover_tests(cpu NO_PRETTY_VALUES)

add_test(NAME InstructionSets.ShareNoFunction
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:wavemm_cpu_isa>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND CMAKE_BUILD_TYPE STREQUAL "Release"
    AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  add_test(NAME InstructionSets.KeepTheirSumsInRegisters
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_spills.sh ${CMAKE_OBJDUMP} "$<TARGET_OBJECTS:wavemm_cpu_isa>"
    COMMAND_EXPAND_LISTS)
endif()
