foreach(language c cpp)
  add_executable(sample-${language} multiply.${language})
  target_link_libraries(sample-${language} PRIVATE wavemm::wavemm wavemm_warnings)
  add_test(NAME Sample.${language} COMMAND sample-${language})
endforeach()
add_executable(sample-blas blas.c)
target_link_libraries(sample-blas PRIVATE wavemm::blas wavemm_warnings)
add_test(NAME Sample.blas COMMAND sample-blas)
# A test builds this one with MPI. Here it only has to compile.
add_library(sample-pdgemm OBJECT pdgemm.c)
target_link_libraries(sample-pdgemm PRIVATE wavemm_warnings)
set_target_properties(sample-c sample-blas sample-pdgemm PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_subdirectory(fragments)
