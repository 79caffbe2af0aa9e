// Puts cases through their rounds on each variant of a device, and keeps the first fault of each routine and type.
//
// Each NAME_cases.cpp defines `void examine_NAME(Examiner&)`, and the build lists them. Their answers follow from how
// they are built, in plain loops that share nothing with the routines.
#pragma once

#include <functional>

#include "verify/doctor/trial.hpp"
#include "verla/doctor.hpp"

namespace verla::diagnosing {

/// A queue whose tuning or instructions reach kernels that the others do not.
struct Variant {
  std::string name;
  Queue queue;
  Index largest_order;
  std::string routines{};  ///< How the names start of those to which it makes a difference.
};

struct Case {
  std::string routine;
  Type type;
  std::string description;
  Index order = 0;  ///< The longer side of its matrix. Zero if variants make no difference, so that the first will do.
};

class VERLA_API Examiner {
 public:
  /// `courier` makes the copies, and is another queue of the same device. `only` names one routine, or is empty.
  Examiner(std::vector<Variant> variants, Queue courier, std::string only = {})
      : variants_(std::move(variants)), courier_(std::move(courier)), only_(std::move(only)) {}

  /// Examines every case.
  std::vector<Examination> run();

  /// Whether any of these routines is to be examined.
  [[nodiscard]] bool wants(std::initializer_list<std::string_view> routines) const;

  void examine(const Case& subject, const std::function<Event(Trial&)>& launch);

 private:
  std::string fault_of(const Variant& variant, const std::function<Event(Trial&)>& launch, Examination& row) const;

  std::vector<Variant> variants_;
  Queue courier_;
  std::string only_;
  std::vector<Examination> examinations_;
};

/// Small whole numbers in no simple order. A complex one's parts differ.
Dense small_integers(Type type, Index rows, Index cols, Index count = 1, Index seed = 0);

/// A unitary matrix: the sine transform, with a phase in each row.
Dense sine_basis(bool complex, Index n);

/// `count` copies of a matrix.
Dense repeated(const Dense& a, Index count);

/// Calls `visit.template operator()<T>()` for each of the nine types.
template <class Visitor>
void for_each_type(Visitor visit) {
  for (int type = 0; type <= static_cast<int>(Type::int64); ++type) with_type(static_cast<Type>(type), visit);
}

/// Throws unless a public check accepts right factors, and refuses them once spoiled.
void expect_check_to_tell(const Dense& factor, const std::function<BatchReport(const Dense&)>& check);

}  // namespace verla::diagnosing
