// Queue::copy between any two layouts, in either direction.
#include "support/fixture.hpp"

namespace verla::testing {
namespace {

class Copy : public Fixture {
 protected:
  void expect_every_pair_of_layouts(const Queue& source_owner, const Queue& target_owner) {
    Dense a(37, 5, 3);
    for (Number count = 0; Number & entry : a.entries) entry = count += Number{1, -2};
    a = rounded(a, dtype);
    for (const Layout source_layout : all_layouts) {
      const GuardedArray source(source_owner, dtype, a, source_layout);
      for (std::size_t k = 0; k < all_layouts.size(); k += effort(1, 1, 4)) {
        const GuardedArray target(target_owner, dtype, a * 0, all_layouts[k]);
        dispatch(dtype, [&]<class T>() { queue.copy<T>(source.view<T>(), target.view<T>()).wait(); });
        EXPECT_TRUE(identical(target.read(), a)) << "layout " << static_cast<int>(source_layout) << " to " << k;
      }
    }
  }

  const Queue host{Device::cpu()};
};

TEST_P(Copy, WithinTheDeviceKeepsEveryEntry) { expect_every_pair_of_layouts(queue, queue); }

TEST_P(Copy, FromTheHostKeepsEveryEntry) { expect_every_pair_of_layouts(host, queue); }

TEST_P(Copy, ToTheHostKeepsEveryEntry) { expect_every_pair_of_layouts(queue, host); }

VERLA_INSTANTIATE(Copy, targets());

}  // namespace
}  // namespace verla::testing
