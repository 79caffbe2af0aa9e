// The eigenvalues of the Pauli matrix σy, on the best device that the machine has.
#include <complex>
#include <iostream>
#include <vector>
#include <verla/verla.hpp>

int main() {
  using namespace std::complex_literals;
  try {
    const std::vector<std::complex<double>> pauli_y{0, -1i, 1i, 0};
    const verla::Queue queue{verla::Device::best()};
    const auto [w, v, report] = verla::eigh(queue, verla::row_major(pauli_y.data(), 2, 2));

    std::cout << queue.device().name() << ": " << verla::to_string(report.status) << ", eigenvalues";
    for (const double value : w.to_host()) std::cout << ' ' << value;
    std::cout << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
