// What goes wrong on one rank is told to all, and leaves the grid usable.
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "fixture.hpp"
#include "runtime/queue_state.hpp"

namespace verla::testing {
namespace {

bool is_last_rank() { return world_rank() == world_size() - 1; }
std::string on_last_rank() { return " (on rank " + std::to_string(world_size() - 1) + ")"; }

/// While it lives, the last rank's jobs go through a filter.
class LastRankAdmits {
 public:
  LastRankAdmits(const Setting& setting, const std::function<bool(std::type_index)>& filter)
      : stream_(setting.grid.queue().state().stream()) {
    if (is_last_rank()) stream_.admits = filter;
  }
  LastRankAdmits(const LastRankAdmits&) = delete;
  LastRankAdmits& operator=(const LastRankAdmits&) = delete;
  ~LastRankAdmits() { stream_.admits = nullptr; }

 private:
  detail::Stream& stream_;
};

Index from_last_rank(Index value) {
  MPI_Bcast(&value, 1, MPI_INT64_T, world_size() - 1, MPI_COMM_WORLD);
  return value;
}

TEST(MpiFailure, OneBadEntryIsToldToAll) {
  const Setting setting(9);  // float64, and both triangles
  const auto status_with = [&](Number entry) {
    Dense a = laplacian(23);
    a(22, 21) = entry;
    const Answer answer = solve(setting, {a});
    EXPECT_TRUE(all_nan(answer.values) && all_nan(answer.factor));
    EXPECT_EQ(factor(setting, a).report.status, answer.report.status);
    EXPECT_EQ(solve(setting, {identity(23), a}).report.status, answer.report.status);
    return answer.report.status;
  };
  EXPECT_EQ(status_with(not_a_number), Status::non_finite_input);
  EXPECT_EQ(status_with(-infinity), Status::non_finite_input);
  EXPECT_EQ(status_with(-1.001), Status::not_hermitian);
  EXPECT_EQ(solve(setting, {Dense(9, 9, 1, 1e308)}).report.status, Status::out_of_range);
}

TEST(MpiFailure, MisuseOnOneRankIsThrownOnAll) {
  const Setting setting(1);
  const Part a(setting, laplacian(40));
  const Part v(setting, laplacian(40));
  std::vector<double> values(40);
  struct Call {
    mpi::BlockCyclic<double> a;
    VectorView<double> w;
    EighOptions options;
  };
  const auto refusal = [&](bool everywhere, const std::function<void(Call&)>& spoil) {
    Call call{a.as<double>(), contiguous(values.data(), 40), {}};
    if (everywhere || is_last_rank()) spoil(call);
    return message_of<InvalidArgument>([&] { mpi::eigh(setting.grid, call.a, call.w, v.as<double>(), call.options); });
  };
  EXPECT_EQ(refusal(false, [](Call& call) { call.a.layout.row_block = 0; }),
            "mpi::eigh: expected row_block from 1 to 2147483647, got 0" + on_last_rank());
  EXPECT_EQ(refusal(false, [](Call& call) { call.w.size = 39; }),
            "mpi::eigh: expected room for 40 eigenvalues in w, got room for 39" + on_last_rank());
  EXPECT_TRUE(
      refusal(false, [](Call& call) { ++call.a.local.rows; }).starts_with("mpi::eigh: expected the local part of a"));
  EXPECT_TRUE(refusal(false, [](Call& call) { call.a.local.data = nullptr; }).ends_with(on_last_rank()));
  EXPECT_EQ(refusal(true,
                    [](Call& call) {
                      call.w.size = 3;
                      call.options.subset = ValueInterval{0, 2};
                    }),
            "mpi::eigh: expected room for 20 eigenvalues in w, got room for 3");
  if (world_size() > 1) {
    EXPECT_EQ(refusal(false, [](Call& call) { call.options.subset = IndexRange{0, 4}; }),
              "verla::mpi: expected the same subset on all ranks, got different ones");
  }
  expect_solved(setting, laplacian(9));
}

TEST(MpiFailure, AGridThatOneRankCannotJoinIsRefusedOnAll) {
  const mpi::GridOptions options{is_last_rank() ? "cuda:99" : "cpu"};
  EXPECT_TRUE(
      message_of<DeviceError>([&] { mpi::Grid(MPI_COMM_WORLD, 1, world_size(), options); }).ends_with(on_last_rank()));
  EXPECT_TRUE(message_of<InvalidArgument>([&] {
                mpi::Grid(MPI_COMM_WORLD, 5, 1);
              }).starts_with("mpi::Grid: expected a grid of"));
}

/// Each limit is what the allocation that last failed had asked for, so every new peak fails in turn.
TEST(MpiFailure, EachAllocationThatFailsOnOneRankIsThrownOnAll) {
  int failures = 0;
  for (Index limit = 1;; ++failures) {
    const Setting setting(5, is_last_rank() ? limit : INT64_MAX);
    const std::string message = message_of<OutOfMemory>([&] { solve(setting, {laplacian(35), identity(35)}); });
    if (!message.ends_with(on_last_rank())) break;
    limit = std::stoll(message.substr(std::string_view("out of memory: ").size()));
  }
  EXPECT_GE(failures, 5);
}

TEST(MpiFailure, ARankWhoseSystemHasNoMemoryTellsAll) {
  const mpi::Grid grid(MPI_COMM_WORLD, 1, world_size());
  const mpi::Layout layout{4000, 4000};
  const float one = 1;
  std::vector<float> w(layout.rows);
  const mpi::BlockCyclic<const float> a{layout, {&one, grid.local_rows(layout), grid.local_cols(layout), 0, 0}};
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (rlim_t{8} << 20U), before.rlim_max};
  if (is_last_rank()) setrlimit(RLIMIT_AS, &tight);
  const std::string message = message_of<OutOfMemory>([&] {
    mpi::eigvalsh(grid, a, contiguous(w.data(), layout.rows), {.triangle = Triangle::lower, .check = false});
  });
  setrlimit(RLIMIT_AS, &before);
  EXPECT_TRUE(message.ends_with(on_last_rank())) << message;
}

TEST(MpiFailure, TheFirstJobOfEachKindThatThrowsOnOneRankIsThrownOnAll) {
  const Setting setting(5);
  const Eigenproblem problem{laplacian(effort(70, 35)), identity(effort(70, 35))};
  std::vector<Index> firsts;
  std::set<std::type_index> kinds;
  Index jobs = 0;
  {
    const LastRankAdmits counting(setting, [&](std::type_index job) {
      if (kinds.insert(job).second) firsts.push_back(jobs);
      return ++jobs > 0;
    });
    solve(setting, problem);
  }
  firsts.push_back(jobs - 1);
  const Index trials = from_last_rank(std::ssize(firsts));
  EXPECT_GE(trials, 5);
  for (Index k = 0; k < trials; ++k) {
    jobs = 0;
    const LastRankAdmits failing(setting, [&](std::type_index) {
      if (jobs++ == firsts[k]) throw DeviceError("a job broke");
      return true;
    });
    EXPECT_EQ(message_of<DeviceError>([&] { solve(setting, problem); }), "a job broke" + on_last_rank());
  }
  expect_solved(setting, laplacian(9));
}

TEST(MpiFailure, AJobThatOneRankLeavesOutFailsTheCheckOnAll) {
  const Setting setting(5);
  const Index n = effort(200, 100);
  const Dense a = Generator(setting.dtype).low_rank(n, 2 * n);
  const auto without = [](const char* name) {
    return [=](std::type_index job) { return std::string_view(job.name()).find(name) == std::string_view::npos; };
  };
  {
    const LastRankAdmits broken(setting, without("ApplyChasePart"));
    const Answer answer = solve(setting, {a});
    EXPECT_EQ(answer.report.status, Status::check_failed);
    EXPECT_TRUE(all_nan(answer.values) && all_nan(answer.factor));
    EXPECT_EQ(solve(setting, {.a = a, .subset = IndexRange{0, 11}}).report.status, Status::check_failed);
    EXPECT_EQ(solve(setting, {a, identity(n)}).report.status, Status::check_failed);
  }
  const LastRankAdmits broken(setting, without("Multiply"));
  const Answer answer = solve(setting, {.a = a, .vectors = false});
  // In place of the products it finds what its memory held. If that is NaN, the solver stops before the check.
  EXPECT_TRUE(answer.report.status == Status::check_failed || answer.report.status == Status::not_converged);
  EXPECT_TRUE(all_nan(answer.values));
  EXPECT_FALSE(succeeded(factor(setting, a).report.status));
}

/// Two orders tell the part that grows with n² from that which grows with n.
TEST(MpiMemory, ARankHoldsUnderSixTimesItsShare) {
  if (is_on("emulator")) return;
  const Setting setting(0);
  const auto entries_per_row = [&](Index n) {
    const mpi::Layout layout{n, n};
    const Index rows = setting.grid.local_rows(layout);
    const Index cols = setting.grid.local_cols(layout);
    std::vector<float> identity(rows * cols);
    std::vector<float> v(rows * cols);
    std::vector<float> w(n);
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0, col = setting.grid.global_col(layout, j); i < rows; ++i)
        identity[j * rows + i] = setting.grid.global_row(layout, i) == col ? 1 : 0;
    }
    const mpi::BlockCyclic<float> a{layout, column_major(identity.data(), rows, cols)};
    mpi::eigh<float>(setting.grid, a, a, contiguous(w.data(), n), {layout, column_major(v.data(), rows, cols)});
    const mpi::Cost cost = setting.grid.last_cost();
    return static_cast<double>(std::max(cost.host_memory, cost.device_memory)) /
           static_cast<double>(n * Index{sizeof(float)});
  };
  const Index n = Index{128} * world_size();
  const double small = entries_per_row(n);
  const double large = entries_per_row(2 * n);
  EXPECT_LT(large - small, 6 * 128);
  EXPECT_LT(small, 6 * 128 + 40 * 32);
}

}  // namespace
}  // namespace verla::testing
