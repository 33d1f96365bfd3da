# Programs that call OpenCL themselves link this part too.
wavemm_add_part(opencl_api api.cpp)
wavemm_add_part(opencl context.cpp device.cpp planner.cpp program.cpp remote.cpp)
