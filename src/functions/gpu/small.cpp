// A function of small matrices in one kernel: the eigensolver's, which leaves the vectors in shared memory, and then
// their product, with the same thread to each row.
#include "functions/small.hpp"

#include "eigh/gpu/shared_solve.hpp"

namespace verla::detail::gpu {
namespace {

/// The tridiagonal form and the notes of the eigensolver are free by now.
template <class T>
struct GroupRows {
  using R = Real<T>;
  static constexpr bool has_thread_for_row = true;

  union Note {
    Image<R> image;
    T projection;
  };

  const Group& group;
  const SharedRow<T>& row;
  R own_value;

  template <class Visit>
  VERLA_DEVICE void each(Visit visit) const {
    once([&] { visit(row.i); });
  }
  template <class Work>
  VERLA_DEVICE void once(Work work) const {
    if (row.owns) work();
    group.sync();
  }

  [[nodiscard]] VERLA_DEVICE T v(int i, int k) const { return row.at(i, k); }
  [[nodiscard]] VERLA_DEVICE R value(int /*own*/) const { return own_value; }
  [[nodiscard]] VERLA_DEVICE Image<R>& image(int k) const { return row.template notes_as<Note>()[k].image; }
  [[nodiscard]] VERLA_DEVICE R& weight(int k) const { return row.entries[k].first; }
  [[nodiscard]] VERLA_DEVICE T& projection(int k) const { return row.template notes_as<Note>()[k].projection; }
  [[nodiscard]] VERLA_DEVICE R& error(int k) const { return row.entries[k].second; }
};

/// The barrier publishes the eigenvalues and the report, and frees the notes.
template <class T>
struct FunctionInShared : SmallSolveGroup<T> {
  ApplySmallFunction<T> job;

  VERLA_DEVICE void operator()(const Group& group, std::byte* shared) const {
    const SharedRow<T> row(group, this->plan, shared);
    SmallSolve<T> solver(group, row, job.eigen, this->plan);
    solver.run();
    const int rank = row.owns ? solver.rank() : 0;
    group.sync();
    const GroupRows<T> rows{group, row, row.owns ? job.eigen.values.member(row.member)[rank] : Real<T>{0}};
    SmallProduct<T, GroupRows<T>>(job, row.member, rows).run();
  }
};

template <class T>
void apply_small_function(Stream& stream, const ApplySmallFunction<T>& job) {
  const FunctionInShared<T> kernel{{stream.tuning, job.x.rows, job.x.count}, job};
  launch(stream, kernel.plan.groups(), kernel.plan.size(), kernel);
}

}  // namespace

void provide_small_functions(Stream& stream) {
  for_each_scalar([&]<class T>() { stream.provide(apply_small_function<T>); });
}

}  // namespace verla::detail::gpu
