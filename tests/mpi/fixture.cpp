#include "fixture.hpp"

#include <cstdlib>
#include <cstring>

#include "emulator/emulator.hpp"
#include "runtime/queue_state.hpp"
#include "verify/specimens/tunings.hpp"

namespace verla::testing {
namespace {

constexpr std::byte canary{0x5a};

Queue open_queue(bool tiny) {
  const bool on_cpu = is_on("cpu") && (world_rank() % 2 == 1 || !(is_on("emulator") || is_on("cuda")));
  // A queue with a thread of its own must leave MPI to the caller's.
  const Queue queue = on_cpu              ? Queue(Device::cpu(), {.threads = 1, .blocking = tiny})
                      : is_on("emulator") ? Queue(open_emulator(world_rank()))
                                          : Queue(Device::parse("cuda"));
  if (tiny) force_tuning_down(queue.state().stream().tuning);
  return queue;
}

mpi::Grid make_grid(int number, Index memory_limit) {
  static const std::array queues{open_queue(false), open_queue(true)};
  std::vector<int> divisors;
  for (int rows = world_size(); rows > 0; --rows) {
    if (world_size() % rows == 0) divisors.push_back(rows);
  }
  const int rows = divisors[(number + number / 4 + 1) % divisors.size()];
  return {
      MPI_COMM_WORLD, rows, world_size() / rows,
      mpi::GridOptions{.column_major = number % 5 < 2, .memory_limit = memory_limit, .queue = queues[number / 4 % 2]}};
}

template <class R>
std::vector<R> narrowed(const Dense& values) {
  std::vector<R> w;
  w.reserve(values.entries.size());
  for (const Number value : values.entries) w.push_back(static_cast<R>(value.real()));
  return w;
}

Report report_of(const std::function<Report()>& call) {
  Report report;
  try {
    report = call();
  } catch (const NumericalError& error) {
    report = error.failures().front().report;
  }
  expect_same_on_all_ranks(&report, sizeof report);
  return report;
}

}  // namespace

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

bool is_on(std::string_view backend) {
  const char* const named = std::getenv("VERLA_TEST_BACKENDS");
  return std::string_view(named != nullptr ? named : "cpu").find(backend) != std::string_view::npos;
}

void expect_same_on_all_ranks(const void* data, Index bytes) {
  const std::uint64_t own = std::hash<std::string_view>{}({static_cast<const char*>(data), std::size_t(bytes)});
  std::uint64_t first = own;
  MPI_Bcast(&first, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  EXPECT_EQ(own, first) << "rank " << world_rank() << " differs from rank 0";
}

Setting::Setting(int given, Index memory_limit)
    : number(given),
      dtype(all_dtypes[given % 4]),
      triangle(static_cast<Triangle>(given % 3)),
      grid(make_grid(given, memory_limit)) {}

/// With the largest block, one rank has everything.
mpi::Layout Setting::layout(Index rows, Index cols) const {
  constexpr std::array<Index, 7> blocks{7, 1, 32, 3, 5000, 16, 50};
  const auto shape = [&](int place) {
    MPI_Allreduce(MPI_IN_PLACE, &place, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return place + 1;
  };
  const int grid_rows = shape(grid.row());
  return {rows,
          cols,
          blocks[number % 7],
          blocks[(number + number / 7) % 7],
          number / 2 % grid_rows,
          number / 3 % (world_size() / grid_rows),
          number % 11 == 3 ? 9 : 0,
          number % 11 == 3 ? 4 : 0};
}

std::ostream& operator<<(std::ostream& out, const Setting& setting) {
  return out << "setting " << setting.number << ", " << traits(setting.dtype).name;
}

Part::Part(const Setting& setting, const Dense& whole, Triangle read)
    : setting_(setting), layout_(setting.layout(whole.rows, whole.cols)) {
  const mpi::Grid& grid = setting.grid;
  const Index rows = grid.local_rows(layout_);
  const Index cols = grid.local_cols(layout_);
  host_.assign((rows + 1) * (cols + 1) * traits(setting.dtype).bytes, canary);
  dispatch(setting.dtype, [&]<class T>() {
    T* const data = reinterpret_cast<T*>(host_.data());
    const auto all =
        setting.number % 6 == 5 ? row_major(data, rows + 1, cols + 1) : column_major(data, rows + 1, cols + 1);
    for (Index col = 0; col < cols; ++col) {
      for (Index row = 0, j = grid.global_col(layout_, col); row < rows; ++row) {
        const Index i = grid.global_row(layout_, row);
        const bool named = read == Triangle::both || (read == Triangle::lower ? i >= j : i <= j);
        all(row, col) = narrow<T>(named ? whole(i, j) : not_a_number);
      }
    }
    local_ = all.block(0, 0, rows, cols);
  });
  if (!grid.queue().state().stream().tuning.gpu || setting.number % 5 % 2 == 0) return;
  local_.layout.data = device_.emplace(grid.queue(), contiguous(host_.data(), std::ssize(host_))).data;
}

Dense Part::gather() const {
  if (device_) host_ = device_->to_host();
  std::vector<std::byte> rest = host_;
  Dense whole(layout_.rows, layout_.cols);
  dispatch(setting_.dtype, [&]<class T>() {
    MatrixView<T> own = local_.as<T>();
    own.data = reinterpret_cast<T*>(rest.data());
    for (Index col = 0; col < own.cols; ++col) {
      for (Index row = 0, j = setting_.grid.global_col(layout_, col); row < own.rows; ++row) {
        whole(setting_.grid.global_row(layout_, row), j) = own(row, col);
        std::fill_n(reinterpret_cast<std::byte*>(&own(row, col)), sizeof(T), canary);
      }
    }
  });
  EXPECT_EQ(std::ranges::count(rest, canary), std::ssize(rest)) << "a canary was overwritten";
  MPI_Allreduce(MPI_IN_PLACE, whole.entries.data(), static_cast<int>(2 * whole.entries.size()), MPI_UINT64_T, MPI_BOR,
                MPI_COMM_WORLD);
  return whole;
}

Answer solve(const Setting& setting, const Eigenproblem& problem) {
  const Index n = problem.a.rows;
  const Part a(setting, problem.a, setting.triangle);
  const Part b(setting, problem.b.value_or(Dense()), setting.triangle);
  const Part apart(setting, Dense(n, n));
  const Part& v = !problem.b && setting.number % 7 == 2 ? a : apart;
  const EighOptions options{.triangle = setting.triangle, .check = problem.check, .subset = problem.subset};
  return dispatch(setting.dtype, [&]<class T>() {
    std::vector<Real<T>> values(n);
    const auto w = contiguous(values.data(), n);
    Index found = n;
    const Report report = report_of([&] {
      const mpi::Grid& grid = setting.grid;
      const auto outcome = problem.b && problem.vectors ? mpi::eigh(grid, a.as<T>(), b.as<T>(), w, v.as<T>(), options)
                           : problem.b                  ? mpi::eigvalsh(grid, a.as<T>(), b.as<T>(), w, options)
                           : problem.vectors            ? mpi::eigh(grid, a.as<T>(), w, v.as<T>(), options)
                                                        : mpi::eigvalsh(grid, a.as<T>(), w, options);
      found = outcome.found;
      return outcome.report;
    });
    expect_same_on_all_ranks(values.data(), n * Index{sizeof(Real<T>)});
    return Answer{report, tabulate(found, 1, [&](Index i, Index) { return values[i]; }),
                  leading_block(v.gather(), n, problem.vectors ? found : 0)};
  });
}

Answer factor(const Setting& setting, const Dense& a, bool upper) {
  const Part given(setting, a, setting.triangle);
  const Part apart(setting, Dense(a.rows, a.rows, 1, 3.0));
  const Part& l = setting.number % 7 < 3 ? given : apart;
  const Report report = dispatch(setting.dtype, [&]<class T>() {
    return report_of([&] { return mpi::cholesky(setting.grid, given.as<T>(), l.as<T>(), {setting.triangle, upper}); });
  });
  return {report, {}, upper ? conjugate_transpose(l.gather()) : l.gather()};
}

Report check(const Setting& setting, const Eigenproblem& problem, const Answer& answer) {
  const Part a(setting, problem.a, setting.triangle);
  const Part b(setting, problem.b.value_or(Dense()), setting.triangle);
  const Part v(setting, answer.factor);
  return dispatch(setting.dtype, [&]<class T>() {
    const std::vector<Real<T>> values = narrowed<Real<T>>(answer.values);
    const auto w = contiguous(values.data(), answer.values.rows);
    return report_of([&] {
      return problem.b ? mpi::check_eigh(setting.grid, a.as<T>(), b.as<T>(), w, v.as<T>(), {setting.triangle})
                       : mpi::check_eigh(setting.grid, a.as<T>(), w, v.as<T>(), {setting.triangle});
    });
  });
}

Report check_factor(const Setting& setting, const Dense& a, const Dense& l) {
  const Part given(setting, a, setting.triangle);
  const Part lower(setting, l, Triangle::lower);
  return dispatch(setting.dtype, [&]<class T>() {
    return report_of(
        [&] { return mpi::check_cholesky(setting.grid, given.as<T>(), lower.as<T>(), {setting.triangle}); });
  });
}

Answer expect_solved(const Setting& setting, const Dense& a) {
  Answer answer = solve(setting, {a});
  EXPECT_EQ(to_string(answer.report.status), "ok") << setting << ", n = " << a.rows;
  if (setting.judges() && a.rows > 0) {
    EXPECT_LT(eigh_errors(a, answer.values, answer.factor, setting.dtype)[0], eigh_limit)
        << setting << ", n = " << a.rows;
  }
  return answer;
}

}  // namespace verla::testing

int main(int count, char** words) {
  MPI_Init(&count, &words);
  testing::InitGoogleTest(&count, words);
  const int failed = RUN_ALL_TESTS();
  MPI_Finalize();
  return failed;
}
