#include <string>

#include "distributed/arguments.hpp"
#include "distributed/distribution.hpp"
#include "runtime/arguments.hpp"

namespace verla::mpi {
namespace {

using detail::distributed::Share;
using detail::distributed::Team;

Share share_of(const Team& team, const Layout& layout, bool of_rows) {
  expect_valid(team, "mpi::Grid", layout);
  const auto a = detail::distributed::scattered<std::byte>(team, layout);
  return (of_rows ? a.rows : a.cols).of(team.rank());
}

Index global_index(const Share& share, Index local) {
  if (local < 0 || local >= share.count())
    detail::reject("mpi::Grid", "a local index below " + std::to_string(share.count()), std::to_string(local));
  return share.global(local);
}

}  // namespace

Grid::Grid(MPI_Comm communicator, int rows, int cols, const GridOptions& options)
    : Grid(communicator, rows, cols, [&] { return options; }) {}

Grid::Grid(MPI_Comm communicator, int rows, int cols, const std::function<GridOptions()>& read)
    : team_(std::make_shared<Team>(communicator, rows, cols, read)) {}

int Grid::row() const { return team_->column_major ? team_->rank() % team_->rows : team_->rank() / team_->cols; }
int Grid::col() const { return team_->column_major ? team_->rank() / team_->rows : team_->rank() % team_->cols; }

Index Grid::local_rows(const Layout& layout) const { return share_of(*team_, layout, true).count(); }
Index Grid::local_cols(const Layout& layout) const { return share_of(*team_, layout, false).count(); }

Index Grid::global_row(const Layout& layout, Index local) const {
  return global_index(share_of(*team_, layout, true), local);
}
Index Grid::global_col(const Layout& layout, Index local) const {
  return global_index(share_of(*team_, layout, false), local);
}

const Queue& Grid::queue() const { return team_->queue(); }
Cost Grid::last_cost() const { return team_->cost; }

}  // namespace verla::mpi
