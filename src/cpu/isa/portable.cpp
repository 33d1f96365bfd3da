#include "cpu/isa/portable.hpp"

#include "cpu/isa/instantiate.hpp"

namespace wavemm::cpu {
namespace {

struct Portable : PortableTraits<Portable> {};

}  // namespace

constinit const RoutinesByType kPortableRoutines = instantiate<Portable>();

}  // namespace wavemm::cpu
