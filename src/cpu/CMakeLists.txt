wavemm_add_part(cpu device.cpp)
