#include <fragments-cpp-1.inc>
#include <wavemm/sim/launch.hpp>

int main() {
  constexpr int kM = 40, kN = 70, kK = 21;
  wavemm::sim::Buffer<f16> a(kM * kK), b(kK * kN);
  wavemm::sim::Buffer<float> d(kM * kN);
  for (int i = 0; i < kM * kK; ++i) a[i] = f16(static_cast<float>(i % kM));
  for (int i = 0; i < kK * kN; ++i) b[i] = f16(static_cast<float>(i % kN));
  wavemm::sim::launch(multiply, dim3(3, 2), warpSize, 0, a.data(), b.data(), d.data(), kM, kN, kK);
  for (int i = 0; i < kM * kN; ++i) {
    int sum = 0;
    for (int k = 0; k < kK; ++k) sum += (i / kN * kK + k) % kM * (i % kN);
    if (d[i] != static_cast<float>(sum)) return 1;
  }
}
