#include <sim-cpp-1.inc>
