// The C API's general eigenproblems.
#include <utility>

#include "call.hpp"
#include "eig/drivers.hpp"

namespace verla::c {
namespace {

static_assert(VERLA_DEFECTIVE == static_cast<int>(Status::defective));

Type complex_type_of(const Operand& a) { return detail::type_of_entries(detail::Entries::complexes, a.type); }

/// The outputs of a routine that gives a form, its basis and its eigenvalues, with spares for those that are null.
struct SchurOutputs {
  SchurOutputs(const Call& call, const Operand& matrix) : call_(call), a_(matrix), spares_(matrix) {}

  Operand basis(const char* name, const verla_view* given) {
    return given != nullptr ? call_.operand(name, given) : spares_.matrices(a_.type, a_.layout.rows, a_.layout.rows);
  }

  Operand values(const verla_view* given) {
    return given != nullptr ? call_.vector("values", given) : spares_.matrices(complex_type_of(a_), a_.layout.rows, 1);
  }

 private:
  const Call& call_;
  Operand a_;
  Spares spares_;
};

/// The reports of the step before stand, unless this one fails.
void complete_last_step(const Call& call, const verla_queue* queue, const detail::Request& request,
                        verla_options options) {
  std::vector<verla_report> own(request.count());
  verla_report* const callers = std::exchange(options.reports, own.data());
  try {
    call.complete(queue, request, options);
  } catch (const NumericalError&) {
    if (callers != nullptr) std::ranges::copy(own, callers);
    throw;
  }
}

}  // namespace
}  // namespace verla::c

using namespace verla;
using namespace verla::c;

verla_status verla_hessenberg(verla_queue* queue, const verla_view* a, const verla_view* h, const verla_view* q,
                              const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand form = call.operand("h", h);
    SchurOutputs outputs(call, matrix);
    const Operand basis = outputs.basis("q", q);
    call.expect_apart({matrix}, {form, basis});
    call.complete(queue, call.request(detail::gehrd_routine, matrix, form, basis), call.options(options));
  });
}

verla_status verla_schur(verla_queue* queue, const verla_view* a, const verla_view* t, const verla_view* q,
                         const verla_view* values, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand matrix = call.operand("a", a);
    const Operand form = call.operand("t", t);
    SchurOutputs outputs(call, matrix);
    const Operand basis = outputs.basis("q", q);
    const Operand spectrum = outputs.values(values);
    call.expect_apart({matrix}, {form, basis, spectrum});
    call.complete(queue, call.request(detail::gees_routine, matrix, form, basis, spectrum), call.options(options));
  });
}

verla_status verla_reorder_schur(verla_queue* queue, const verla_view* t, const verla_view* q,
                                 const verla_view* selected, const verla_view* s, const verla_view* z,
                                 const verla_view* values, const verla_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const Operand form = call.operand("t", t);
    const Operand choice = call.vector("selected", selected, Type::int64);
    const Operand sorted = call.operand("s", s);
    const bool multiplies = q != nullptr && z != nullptr;
    SchurOutputs outputs(call, form);
    const Operand basis = outputs.basis("z", z);
    const Operand spectrum = outputs.values(values);
    const Operand before = multiplies ? call.operand("q", q, form.type) : form;
    const Operand turn = multiplies ? outputs.basis("", nullptr) : basis;
    if (multiplies) {
      for (const Operand& each : {before, call.operand("z", z, form.type)})
        call.expect_shape(each, form.layout.rows, form.layout.rows, form.layout.count);
    }
    call.expect_apart({form, before, choice}, {sorted, basis, spectrum});
    const verla_options given = call.options(options);
    call.complete(queue, call.request(detail::trsen_routine, form, choice, sorted, turn, spectrum), given);
    if (multiplies)
      complete_last_step(call, queue, call.request(detail::turn_basis_routine, before, turn, basis), given);
  });
}

verla_status verla_eig(verla_queue* queue, const verla_view* a, const verla_view* values, const verla_view* vectors,
                       const verla_eig_options* options) {
  return Call::run(__func__, [&](const Call& call) {
    const verla_eig_options given = call.options(options);
    const Operand matrix = call.operand("a", a);
    const Operand spectrum = call.vector("values", values);
    const auto side = [&](const char* name, const verla_view* view) {
      return view != nullptr ? call.operand(name, view) : no_columns(matrix, complex_type_of(matrix));
    };
    const Operand right = side("vectors", vectors);
    const Operand left = side("left_vectors", given.left_vectors);
    Spares spares(matrix);
    const Operand conditions =
        given.conditions != nullptr ? call.vector("conditions", given.conditions) : spares.reals(0);
    call.expect_apart({matrix}, {spectrum, right, left, conditions});
    auto request = call.request(detail::geev_routine, matrix, spectrum, right, left, conditions);
    request.set("balance", given.skip_balance == 0).set("allow_defective", given.allow_defective != 0);
    call.complete(queue, request, given);
  });
}
