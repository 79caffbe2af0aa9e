// Calls the routines of QR and least squares with matrices of a run-time type, and brings the answer back to the host.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "support/problem.hpp"
#include "verla/least_squares.hpp"

namespace verla::testing {

enum class QrRoutine : std::uint8_t { factor_qr, geqrf, geqp3, ungqr, unmqr, gelsy };

inline constexpr std::array all_qr_routines{QrRoutine::factor_qr, QrRoutine::geqrf, QrRoutine::geqp3,
                                            QrRoutine::ungqr,     QrRoutine::unmqr, QrRoutine::gelsy};
inline constexpr std::array all_qr_modes{QrMode::reduced, QrMode::complete, QrMode::r};

/// One call. Its matrices are already rounded to the type under test.
struct QrCall {
  QrRoutine routine;
  Dense a;
  Dense tau{};  ///< For ungqr and unmqr.
  Dense b{};    ///< gelsy's right-hand sides, or unmqr's c.
  QrMode mode = QrMode::reduced;
  Side side = Side::left;
  Form form = Form::plain;
  std::optional<double> rcond{};
  Request request{};  ///< The layouts, scratch, reports, check and seed.

  [[nodiscard]] QrCall with(const Request& other) const;
  [[nodiscard]] QrCall member(Index index) const;
  [[nodiscard]] std::string describe() const;
};

/// The arrays that a call can have, by the names of the parameters.
enum class Slot : std::uint8_t { a, tau, b, q, r, x, residual_norms, pivots, ranks };

struct QrAnswer {
  std::map<Slot, Dense> outputs;  ///< What the call wrote. Pivots and ranks are held as numbers.
  std::vector<Report> reports;

  const Dense& operator[](Slot slot) const { return outputs.at(slot); }
  [[nodiscard]] QrAnswer member(Index index) const;
};

/// The device memory of one queue-level call, all of it between canaries.
class QrProblem {
 public:
  QrProblem(const Queue& queue, Dtype dtype, const QrCall& call);

  /// Makes the call on any queue of the same device, without waiting.
  Event launch(const Queue& queue, const std::vector<Event>& after = {}) const;

  /// Waits for the queue that the problem was made on. Fails the running test if a canary was overwritten.
  [[nodiscard]] QrAnswer answer() const;

  /// Fails the running test unless the inputs that are not also outputs still hold what the call gave them.
  void expect_inputs_kept() const;

 private:
  template <class T>
  Event launch_as(const Queue& queue, const std::vector<Event>& after) const;

  Dtype dtype_;
  QrCall call_;
  std::map<Slot, GuardedArray> arrays_;
  std::vector<Slot> written_;
  CallMemory memory_;
};

/// One queue-level call. Fails the running test if it changed an input or a canary.
QrAnswer run_call(const Queue& queue, Dtype dtype, const QrCall& call);

/// qr for factor_qr, pivoted_qr for geqp3, and lstsq for gelsy. Fails the running test if an input was changed.
QrAnswer run_by_value(const Queue& queue, Dtype dtype, const QrCall& call);

/// check_qr on factors in device memory.
BatchReport check_qr_factors(const Queue& queue, Dtype dtype, const Dense& a, const Dense& q, const Dense& r,
                             const Request& request = {});

/// It reads only the shapes of the call's matrices.
Index scratch_size(const Queue& queue, Dtype dtype, const QrCall& call);

}  // namespace verla::testing
