#include "exponential/entry_tasks.hpp"

#include "backends/tasks.hpp"

namespace verla::detail {

template <class T>
template <class Crew>
VERLA_INLINE void CombineParts<T>::run(const Crew& crew, Index b, Index item) const {
  constexpr int count = TaylorParts<T>::count;
  struct Entries {
    T of[count];
  };
  if (!course.progress[b].ledger.is_active()) return;
  const Run run(course.work[0], item);
  T* columns[count];
  for (int k = 0; k < count; ++k) columns[k] = &course.work[k].member(b)(0, run.col);
  if (adds_inner) {
    return share_out(
        crew, run.begin, run.end, [&](Index i) { return columns[1][i] + columns[2][i]; },
        [&](Index i, T sum) { columns[1][i] = sum; });
  }
  const TaylorParts<T> parts(course.progress[b].ledger.plan);
  share_out(
      crew, run.begin, run.end, [&](Index i) { return Entries{{columns[0][i], columns[1][i], columns[2][i]}}; },
      [&](Index i, Entries entries) {
        parts(entries.of, i == run.col);
        for (int k = 0; k < count; ++k) columns[k][i] = entries.of[k];
      });
}

void provide_exponential_entries(TaskRunner runner) {
  for_each_scalar([&]<class T>() { runner.provide<Transcribe<T, ScaledOrWhole<T>>, CombineParts<T>>(); });
}

}  // namespace verla::detail
