// Computes D = 2 * A * A' + D through the C++ interface, and checks the result.
#include <iostream>
#include <vector>
#include <wavemm/wavemm.hpp>

int main() {
  const std::vector<double> a{1, 2, 3, 4, 5, 6};
  std::vector<double> d{1, 0, 0, 1};

  try {
    const auto a_view = wavemm::row_major(a.data(), 2, 3);
    wavemm::matmul(a_view, a_view.transposed(), wavemm::row_major(d.data(), 2, 2),
                   {.alpha = 2, .beta = 1});
  } catch (const wavemm::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }

  std::cout << d[0] << ' ' << d[1] << '\n' << d[2] << ' ' << d[3] << '\n';
  return d == std::vector<double>{29, 64, 64, 155} ? 0 : 1;
}
