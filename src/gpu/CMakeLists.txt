wavemm_add_part(cuda_api cuda_api.cpp)
wavemm_add_part(gpu devices.cpp)
