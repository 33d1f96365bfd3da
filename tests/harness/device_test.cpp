#include "harness/device.hpp"

#include <gmock/gmock.h>

#include <array>

namespace wavemm::harness {
namespace {

class EachBackend : public testing::TestWithParam<wavemm_backend> {
 protected:
  void SetUp() override {
    std::vector<DeviceInfo> found;
    try {
      found = devices(GetParam());
    } catch (const Error& missing) {
      GTEST_SKIP() << missing.what();
    }
    device = open_device(found.front());
    stream = device->make_stream();
    memory = device->allocate(4);
    stream->fill(memory.get(), 0, 4);
  }

  std::array<std::uint8_t, 4> contents() {
    std::array<std::uint8_t, 4> bytes{};
    stream->download(bytes.data(), memory.get(), bytes.size());
    return bytes;
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Stream> stream;
  Buffer memory;
};

TEST_P(EachBackend, WorkRunsInOrder) {
  const Buffer host = device->allocate_host(1);
  *host = std::byte{7};
  const auto start = stream->record();
  stream->upload(memory.get(), host.get(), 1);
  stream->fill(memory.get() + 1, 9, 1);
  stream->copy(memory.get() + 2, memory.get(), 2);
  EXPECT_GT(stream->record()->seconds_since(*start), 0);
  EXPECT_THAT(contents(), testing::ElementsAre(7, 9, 7, 9));
}

TEST_P(EachBackend, AGraphRunsOnlyWhenReplayed) {
  const Graph graph = stream->capture([&] { stream->fill(memory.get(), 5, 4); });
  EXPECT_THAT(contents(), testing::Each(0));
  graph(*stream);
  EXPECT_THAT(contents(), testing::Each(5));
}

INSTANTIATE_TEST_SUITE_P(Harness, EachBackend,
                         testing::Values(WAVEMM_BACKEND_CPU, WAVEMM_BACKEND_CUDA,
                                         WAVEMM_BACKEND_HIP),
                         [](const auto& test) { return wavemm_backend_name(test.param); });

}  // namespace
}  // namespace wavemm::harness
