foreach(language c cpp)
  add_executable(sample-${language} multiply.${language})
  target_link_libraries(sample-${language} PRIVATE wavemm::wavemm wavemm_warnings)
  add_test(NAME Sample.${language} COMMAND sample-${language})
endforeach()
set_target_properties(sample-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_subdirectory(fragments)
