wavemm_add_part(gpu cuda_api.cpp devices.cpp)
