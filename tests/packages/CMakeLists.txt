# A user's project, for scripts/test-packages.sh.
cmake_minimum_required(VERSION 3.22)
project(user CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(wavemm GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(wavemm)
else()
  find_package(wavemm 0.3 REQUIRED)
endif()

add_executable(multiply ../../samples/multiply.cpp)
target_compile_features(multiply PRIVATE cxx_std_20)
target_link_libraries(multiply PRIVATE wavemm::wavemm)
