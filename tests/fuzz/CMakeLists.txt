# libFuzzer's programs. Each starts from its seeds, and keeps what it learns in the build's folder.
foreach(part library bench)
  add_executable(${part}-fuzzer ${part}.cpp)
  target_link_options(${part}-fuzzer PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${part})
  add_test(NAME Fuzz.${part} COMMAND ${part}-fuzzer -seed=1 -max_total_time=120 -max_len=1000 -timeout=10
    ${part} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${part})
endforeach()
target_link_libraries(library-fuzzer PRIVATE wavemm_internal)
target_link_libraries(bench-fuzzer PRIVATE wavemm_bench)
