// Verla itself, judged in the same way. It gets no second attempt.
#include "audit/family.hpp"
#include "verla/blas.hpp"
#include "verla/qr.hpp"

namespace verla::cli::audit {
namespace {

template <class T>
Answer verla_answer(const Queue& queue, Task task, Stored input, Triangle triangle) {
  const Index n = input.rows;
  const Index count = input.count;
  const Matrix<T> a(queue, column_major(static_cast<T*>(input.data()), n, n, count));
  if (task == Task::rotation) {
    const T s = *static_cast<T*>(input.data());
    const Matrix<T> y(queue, a);
    rot(queue, a.column(0), y.column(0), std::real(s), s).wait();
    return {fetched(a), fetched(y)};
  }
  const Vector<Report> reports(queue, count);
  const Matrix<T> basis(queue, n, n, count);
  Answer answer;
  if (task == Task::eigh) {
    const Matrix<Real<T>> w(queue, n, 1, count);
    heevd<T>(queue, a, w.column(0), basis, {.reports = reports, .triangle = triangle}).wait();
    answer = {fetched(w), fetched(basis)};
  } else {
    const Matrix<T> r(queue, n, n, count);
    factor_qr<T>(queue, a, basis, r, {.reports = reports}).wait();
    answer = {fetched(basis), fetched(r)};
  }
  for (const Report& report : reports.to_host()) answer.refused.push_back(report.status != Status::ok);
  return answer;
}

}  // namespace

Library open_verla(Device device) {
  const Queue queue(device);
  Library library{"Verla " + std::string(version()) + " on " + device.name(), {}};
  for (const specimens::Dtype dtype : specimens::all_dtypes) {
    for (const Task task : {Task::eigh, Task::qr, Task::rotation}) {
      library.routines.push_back(
          {"Verla", task, dtype, false, INT64_MAX, "", [=](const Dense& a, Triangle triangle) {
             return dispatch(dtype, [&]<class T>() { return verla_answer<T>(queue, task, {dtype, a}, triangle); });
           }});
    }
    for (const Family* family : families()) {
      const auto solve = [=](const Dense& a, Triangle triangle) { return family->in_verla(queue, dtype, a, triangle); };
      library.routines.push_back({"Verla", Task::of_family, dtype, false, INT64_MAX, "", solve, family});
    }
  }
  return library;
}

}  // namespace verla::cli::audit
