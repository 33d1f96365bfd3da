# An object that is compiled with instruction-set flags may export its table of routines and nothing
# else. The linker could give any other function to a CPU that cannot run it.
execute_process(COMMAND ${NM} --demangle --extern-only --defined-only ${OBJECTS}
  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " [TW] [^\n]+" functions "${listing}")
if(functions OR NOT listing MATCHES "kPortableRoutines")
  message(FATAL_ERROR "Expected only tables of routines, but found:\n${listing}")
endif()
