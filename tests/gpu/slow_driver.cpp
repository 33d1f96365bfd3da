// Stands in for libcuda.so.1, and takes long enough to load for a test to fork meanwhile.
#include <unistd.h>

namespace {

[[gnu::constructor]] void load_slowly() { usleep(400'000); }

}  // namespace
