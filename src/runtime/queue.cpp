#include "verla/queue.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/arguments.hpp"
#include "runtime/host/forks.hpp"
#include "runtime/host/ieee_mode.hpp"
#include "runtime/modules.hpp"
#include "runtime/queue_state.hpp"
#include "runtime/reports.hpp"
#include "verla/array.hpp"

namespace verla {
namespace detail {
namespace {

/// How a checked call divides its scratch.
struct CallScratch {
  Report* reports;
  Tally* tally;
  std::byte* work;

  CallScratch(Scratch& scratch, Index work_bytes, Index own_reports, bool tallied)
      : reports(scratch.array<Report>(own_reports)),
        tally(scratch.array<Tally>(tallied ? 1 : 0)),
        work(scratch.array<std::byte>(work_bytes)) {}
};

/// What an ancestor made may own threads, locks and a GPU's objects that are not in this process.
template <class... Owners>
void never_destroy(Owners&... owners) {
  std::ignore = new (std::nothrow) std::tuple(std::move(owners)...);
}

void expect_not_lost(const Call& call) {
  if (call.is_lost()) throw DeviceError("the event was made before a fork, and its work belongs to the parent");
}

}  // namespace

Call::Call() : forks_(cpu::fork_count()) {}

Call::~Call() {
  if (is_lost()) never_destroy(signal, tally);
}

bool Call::is_lost() const { return forks_ != cpu::fork_count() && !(on_host && signal != nullptr && signal->done()); }

void Call::finish() const {
  expect_not_lost(*this);
  signal->wait();
  if (tally == nullptr || tally->successes == static_cast<std::uint64_t>(count)) return;
  const NumericalError::Failure first{tally->failed_member(), tally->failed_report()};
  throw failure_error(routine, {first}, count - static_cast<Index>(tally->successes), count);
}

VERLA_API Index CheckedCall::scratch_size(Index work_bytes, Index count) {
  return measure<CallScratch>(work_bytes, count, count > 0);
}

QueueState::QueueState(std::shared_ptr<Stream> stream) : stream_(std::move(stream)), forks_(cpu::fork_count()) {}

QueueState::~QueueState() {
  if (forks_ != cpu::fork_count()) {
    never_destroy(stream_, pending_, failed_);
    return;
  }
  for (const auto& call : pending_) {
    try {
      if (call->tally != nullptr) call->signal->wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): its event can still throw this
    }
  }
}

void QueueState::claim() const {
  if (forks_ == cpu::fork_count()) return;
  const std::lock_guard lock(cpu::inheritance_mutex());
  if (forks_ == cpu::fork_count()) return;
  if (stream_->device().kind != DeviceKind::cpu) refuse_after_fork(stream_->device());
  const bool idle =
      cpu::is_unlocked(mutex_) && cpu::is_unlocked(testing_) && std::ranges::none_of(pending_, &Call::is_lost);
  if (!idle || !stream_->resume_after_fork())
    throw DeviceError("the queue was at work when this process was forked; make a new one here");
  forks_ = cpu::fork_count();
}

void* QueueState::allocate(Index bytes) {
  claim();
  return stream_->allocate(bytes, Lifetime::array);
}

void QueueState::release(void* memory) noexcept {
  if (forks_ == cpu::fork_count()) stream_->release(memory);
}

bool QueueState::reaches(const void* address) const {
  claim();
  return stream_->reaches(address) && !(stream_->device().kind == DeviceKind::cpu && is_hidden_from_host(address));
}

void QueueState::join_captures(const std::vector<Event>& after) {
  claim();
  for (const Event& event : after) {
    if (event.call_ != nullptr && event.call_->captured && stream_->device().kind != DeviceKind::cpu)
      stream_->submit({event.call_->signal}, [] {});
  }
}

Event QueueState::submit(const std::vector<Event>& after, Index scratch_bytes, std::function<void(std::byte*)> work) {
  join_captures(after);
  return enqueue(std::make_shared<Call>(), after, scratch_bytes, std::move(work));
}

Event QueueState::submit(const CheckedCall& request, std::function<void(Report*, std::byte*)> work) {
  join_captures(request.after);
  Report* const given_reports = request.reports.data();
  std::byte* const given_scratch = request.scratch.data();
  const Index count = request.count;
  const Index own_reports = given_reports == nullptr ? count : 0;

  auto call = std::make_shared<Call>();
  call->routine = request.routine;
  call->count = count;
  const bool tallied = count > 0 && (given_reports == nullptr || request.throws);
  if (tallied && !stream_->is_recording()) call->tally = stream_->host_tally();

  auto checked = [=, &stream = *stream_, work_bytes = request.work_bytes, tally = call->tally,
                  work = std::move(work)](std::byte* pooled) {
    if (count == 0) return;
    Scratch scratch(given_scratch != nullptr ? given_scratch : pooled);
    const CallScratch parts(scratch, work_bytes, own_reports, tallied);
    Report* const reports = own_reports > 0 ? parts.reports : given_reports;
    stream.zero_bytes(reports, checked_product({count, sizeof(Report)}));
    work(reports, parts.work);
    if (tally != nullptr) {
      stream.zero_bytes(parts.tally, sizeof(Tally));
      stream.run(TallyReports{reports, count, parts.tally});
      stream.copy_bytes(parts.tally, tally.get(), sizeof(Tally));
    }
    stream.begin_stage("");
  };
  const Index pooled_bytes =
      given_scratch != nullptr ? 0 : measure<CallScratch>(request.work_bytes, own_reports, tallied);
  return enqueue(std::move(call), request.after, pooled_bytes, std::move(checked));
}

Event QueueState::enqueue(std::shared_ptr<Call> call, const std::vector<Event>& after, Index scratch_bytes,
                          std::function<void(std::byte*)> work) {
  Signals signals;
  for (const Event& event : after) {
    if (event.call_ == nullptr) continue;
    expect_not_lost(*event.call_);
    signals.push_back(event.call_->signal);
  }
  call->on_host = stream_->device().kind == DeviceKind::cpu;
  const cpu::IeeeMode mode;  // the work may run on this thread, as a GPU's and a blocking queue's does
  const auto give_back = [this](void* memory) { stream_->release(memory); };
  std::unique_ptr<void, decltype(give_back)> scratch(
      scratch_bytes > 0 ? stream_->allocate(scratch_bytes, Lifetime::call) : nullptr, give_back);
  call->signal = stream_->submit(
      signals, [work = std::move(work), memory = static_cast<std::byte*>(scratch.get())] { work(memory); });

  call->captured = stream_->is_recording();
  if (call->captured && scratch != nullptr) {
    // A capture cannot end with work that was not joined, so the event has to stand for the release too.
    scratch.reset();
    call->signal = stream_->submit({}, [] {});
  }
  if (!call->captured) {
    const std::lock_guard lock(mutex_);
    retire_finished();
    pending_.push_back(call);
  }
  Event event;
  event.call_ = std::move(call);
  return event;
}

void QueueState::retire_finished() {
  constexpr std::size_t most_failures_kept = 64;  // wait() throws only the first that nobody has been told of
  std::erase_if(failed_, [](const auto& call) { return call->told.load(); });
  for (; !pending_.empty() && pending_.front()->signal->done(); pending_.pop_front()) {
    try {
      if (!pending_.front()->told) pending_.front()->finish();
    } catch (const std::exception&) {
      if (failed_.size() < most_failures_kept) failed_.push_back(pending_.front());
    }
  }
}

void QueueState::wait() {
  claim();
  stream_->submit({}, [] {})->wait();
  std::deque<std::shared_ptr<Call>> failed;
  {
    const std::lock_guard lock(mutex_);
    retire_finished();
    failed.swap(failed_);
  }
  if (!failed.empty()) failed.front()->finish();
}

Event QueueState::event_of(std::shared_ptr<Signal> signal) {
  Event event;
  event.call_ = std::make_shared<Call>();
  event.call_->signal = std::move(signal);
  return event;
}

void QueueState::pass_once(int number, const std::function<void()>& test) {
  claim();
  const std::lock_guard lock(testing_);
  const std::uint32_t before = passed_;
  passed_ |= 1U << static_cast<unsigned>(number);
  try {
    if (passed_ != before) test();
  } catch (...) {
    passed_ = before;
    throw;
  }
}

void Release::operator()(void* memory) const noexcept { queue.state().release(memory); }

Memory allocate(const Queue& queue, std::initializer_list<Index> extents) {
  const Index least = std::min(extents);
  if (least < 0) reject("array", "sizes that are not negative", std::to_string(least));
  const Index bytes = checked_product(extents);
  return {bytes > 0 ? queue.state().allocate(bytes) : nullptr, Release{queue}};
}

}  // namespace detail

void Event::wait() const {
  if (call_ == nullptr) return;
  call_->told = true;
  call_->finish();
}

bool Event::done() const { return call_ == nullptr || call_->is_lost() || call_->signal->done(); }

Queue::Queue(Device device, QueueOptions options) : Queue(detail::open_stream(device, options)) {}

Queue::Queue(std::shared_ptr<detail::Stream> stream)
    : state_(std::make_shared<detail::QueueState>(std::move(stream))) {}

Device Queue::device() const { return state_->stream().device(); }

void Queue::wait() const { state_->wait(); }

void Queue::observe_stages(std::function<void(std::string_view)> observer) const {
  detail::Stream& stream = state_->stream();
  state_->submit({}, 0, [&](std::byte*) { stream.observer = std::move(observer); }).wait();
}

}  // namespace verla
