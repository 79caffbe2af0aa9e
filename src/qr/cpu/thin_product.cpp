// Products with a few very long reflectors: one pass finds the steps along them, and another takes those.
#include "qr/cpu/thin_vector.hpp"

namespace verla::detail::cpu {
namespace {

/// One or two columns meet each row of V at once. More come back to it, and it may have to be copied.
template <class T>
Index chunk_of(const ProjectThin<T>& job) {
  return job.packed.row_stride == 1 && job.c.cols <= 2 ? ThinChunk<T>::most_rows(job.c.cols) : chunk_rows<T>;
}

template <class T>
void project_thin_member(const Processor& cpu, const ProjectThin<T>& job, Index b) {
  const Index k = job.tau.size;
  const Index n = job.c.cols;
  const MatrixView<const T> packed = job.packed.member(b).columns(0, k);
  const ThinRows<T> thin(cpu, job.state, b, packed.rows);
  if (ThinVector<T>::takes(thin, job)) return ThinVector<T>(thin, job, b).project();
  const bool as_given = needs_no_scaling(thin, job);
  const auto project = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[0]);
    MatrixView<T> x = job.c.member(b).block(top, 0, rows, n);
    if (!as_given) x = thin.load(x, spare[1].view(rows, n), job.conjugated);
    const Index joined = n <= 2 ? n : 0;  // more would spend too much on their products with each other
    thin.own.gram(side_by_side<T>(v, x.columns(0, joined)), {to, k, k + joined, k});
    if (joined < n) thin.blas.inner_products(columns_of(v), columns_of<const T>(x), {to + k * k, k, n, k});
  };
  std::vector<T> sums = thin.sum(Walk::up, 0, chunk_of(job), k * (k + n), k * (k + n) / 4, project);
  copy_matrix(column_major(sums.data(), k, k), job.gram.member(b));
  const MatrixView<T> products = column_major(&sums[k * k], k, n);
  if (as_given) thin.load(products, products);
  copy_matrix(products, job.state.steps.member(b));
  thin.find_steps(job.which, job.gram.member(b), job.tau.member(b), job.state.steps.member(b));
  survey_reflectors(job, b, 0, k);
}

template <class T>
void update_thin_member(const Processor& cpu, const UpdateThin<T>& update, Index b) {
  const ProjectThin<T>& job = update.projected;
  const Index k = job.tau.size;
  const Index n = job.c.cols;
  const MatrixView<const T> packed = job.packed.member(b).columns(0, k);
  const ThinRows<T> thin(cpu, job.state, b, packed.rows);
  if (ThinVector<T>::takes(thin, job)) return ThinVector<T>(thin, job, b).update(update.check);
  const auto take_steps = [&](Index top, Index rows, T* to, ThinChunk<T>* spare) {
    const MatrixView<const T> v = thin.reflectors(packed, top, rows, spare[0]);
    const MatrixView<T> chunk = job.c.member(b).block(top, 0, rows, n);
    const bool in_place = chunk.row_stride == 1;
    const MatrixView<T> before = in_place ? chunk : spare[1].view(rows, n);
    const MatrixView<T> after = in_place ? chunk : spare[2].view(rows, n);
    const auto step_all = [&](bool writes) {
      for (Index j = 0; j < n; ++j) {
        ColumnStep<T> step = thin.plan(j, v, &before(0, j), &after(0, j), to + j * k);
        step.conjugated = job.conjugated;
        step.writes = writes;
        thin.step(j, step, to + k * n);
      }
    };
    if (!in_place) copy_matrix(chunk, before);
    step_all(true);
    if (in_place) return;
    copy_matrix(after, chunk);
    if (!update.check) return;
    copy_matrix(chunk, after);
    step_all(false);
  };
  std::vector<T> sums = thin.sum(Walk::down, 0, chunk_of(job), (k + 2) * n, k * n, take_steps);
  if (update.check)
    thin.conclude(job.which, job.gram.member(b), job.tau.member(b), column_major(sums.data(), k, n), &sums[k * n]);
}

}  // namespace

void provide_thin_product(Stream& stream) {
  for_each_scalar([&]<class T>() {
    stream.provide<ProjectThin<T>>([](Stream& on, const ProjectThin<T>& job) {
      for (Index b = 0; b < job.c.count; ++b) project_thin_member(processor_of(on), job, b);
    });
    stream.provide<UpdateThin<T>>([](Stream& on, const UpdateThin<T>& job) {
      for (Index b = 0; b < job.projected.c.count; ++b) update_thin_member(processor_of(on), job, b);
    });
  });
}

}  // namespace verla::detail::cpu
