#include "routine/pieces.hpp"

#include "routine/teamwork.hpp"

namespace verla::detail {

Split Split::by(const Tuning& tuning, const AnyView& operand) {
  constexpr Index small_bytes = Index{1} << 22;
  const MatrixView<std::byte>& a = operand.layout;
  const Index bytes = checked_product({a.rows, a.cols, a.count, size_of(operand.type)});
  return {greater(a.rows, a.cols), lesser(tuning.piece_bytes, greater(small_bytes, bytes * 15 / 8))};
}

void for_each_piece(Scratch& scratch, const Context& context, const Request& request, Split split,
                    const std::function<void(Scratch&, const Request&, const Piece*)>& solve) {
  const auto bytes_for = [&](Index size) {
    Scratch measured;
    solve(measured, request.members(0, size), nullptr);
    return measured.size();
  };
  const Index count = request.count();
  const Index workers = split.order <= context.tuning.worker_order ? lesser(context.tuning.workers, count) : 1;
  const Index most = greater(Index{1}, split.piece_bytes / greater(Index{1}, bytes_for(1)));
  const Index size = divide_up(count, divide_up(count, most));  // pieces of nearly one size
  const Index bytes = bytes_for(size);
  std::byte* const memory = scratch.array<std::byte>(bytes, workers);
  if (context.stream == nullptr) return;

  Stream& stream = *context.stream;
  if (workers > 1) stream.begin_stage("batched solve");
  const auto solve_piece = [&](Index number, Index worker) {
    const Index first = number * size;
    const Request members = request.members(first, lesser(size, count - first));
    const Piece piece{stream, context.reports + first, request.check, request.seed, {workers == 1 ? &stream : nullptr}};
    Scratch own(memory + worker * bytes);
    solve(own, members, &piece);
    poison_failures(stream, piece.reports, members);
  };
  const auto solve_all = [&] { stream.for_each_piece(divide_up(count, size), workers, solve_piece); };
  workers > 1 ? solve_all() : solve_in_team(stream, request, solve_all);
}

void poison_failures(Stream& stream, const Report* reports, const Request& request) {
  for (std::size_t i = 0; i < request.routine->parameters.size(); ++i) {
    const AnyView& output = request.operands[i];
    if (request.routine->parameters[i].role == Role::input || output.layout.empty()) continue;
    with_type(output.type, [&]<class T>() {
      if constexpr (Scalar<T>) stream.run(PoisonFailures<Native<T>>{reports, output.as<Native<T>>()});
    });
  }
}

}  // namespace verla::detail
