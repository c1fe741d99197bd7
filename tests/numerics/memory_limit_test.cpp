#include "numerics/memory_limit.hpp"

#include <gtest/gtest.h>

#include "support/scratch_folder.hpp"

namespace spide {
namespace {

class MemoryLimits : public testing::Test {
protected:
    void write(const std::string& name, const std::string& lines) const {
        std::filesystem::create_directories((root / name).parent_path());
        root.write(name, lines + "\n");
    }
    [[nodiscard]] MemoryLimit limit() const { return read_memory_limit(root.path()); }

    test::ScratchFolder root;
};

TEST_F(MemoryLimits, AreTheLowestOfAVersion2CgroupAndItsAncestors) {
    write("proc/self/cgroup", "0::/slurm/job_7/step_0/task_0");
    write("proc/self/mountinfo",
          "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
          "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate");
    write("sys/fs/cgroup/slurm/memory.max", "9000");
    write("sys/fs/cgroup/slurm/job_7/memory.max", "5000");
    write("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max");
    write("sys/fs/cgroup/slurm/job_8/memory.max", "1000");
    EXPECT_EQ(limit().bytes, 5000U);
    EXPECT_TRUE(limit().set_by_cgroup);

    write("sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max", "4000");

    EXPECT_EQ(limit().bytes, 4000U);
}

TEST_F(MemoryLimits, FollowTheMemoryControllerOfVersion1) {
    write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:hugetlb,memory:/slurm/job:7\n0::/");
    write("proc/self/mountinfo",
          "37 36 0:33 / /cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
          "40 36 0:36 / /cgroup/memory rw - cgroup cgroup rw,hugetlb,memory\n"
          "46 36 0:42 / /cgroup/unified rw - cgroup2 cgroup2 rw");
    write("cgroup/memory/slurm/memory.limit_in_bytes", "5000");
    write("cgroup/memory/slurm/job:7/memory.limit_in_bytes", "9223372036854771712");
    write("cgroup/memory/other/memory.limit_in_bytes", "1000");

    EXPECT_EQ(limit().bytes, 5000U);
}

TEST_F(MemoryLimits, AreFoundWhereAContainerMountsOnlyItsOwnCgroup) {
    write("proc/self/cgroup", "4:memory:/docker/mine");
    write("proc/self/mountinfo",
          "40 36 0:36 /docker/mine /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
          "41 36 0:36 /docker/other /watched ro - cgroup cgroup rw,memory");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000");
    write("watched/memory.limit_in_bytes", "1000");

    EXPECT_EQ(limit().bytes, 5000U);
}

TEST_F(MemoryLimits, AreTheMachinesWhereNoCgroupSetsALowerOne) {
    const auto machine = limit();
    EXPECT_GT(machine.bytes, 100'000'000U);
    write("proc/self/cgroup", "0::/");
    write("proc/self/mountinfo", "cut short\n30 22 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw");

    for (const char* text : {"max", "", "9223372036854771712"}) {
        write("sys/fs/cgroup/memory.max", text);

        EXPECT_EQ(limit().bytes, machine.bytes) << text;
        EXPECT_FALSE(limit().set_by_cgroup) << text;
    }
}

TEST(MemoryShortage, SaysWhoseLimitItIs) {
    constexpr std::uint64_t gigabyte = 1'000'000'000;

    EXPECT_EQ(memory_shortage(gigabyte, {gigabyte, true}), std::nullopt);
    EXPECT_EQ(memory_shortage(2 * gigabyte, {gigabyte, false}), "2.0 GB, and this machine has 1.0 GB");
    EXPECT_EQ(memory_shortage(2 * gigabyte, {gigabyte, true}),
              "2.0 GB, and this job or container may use 1.0 GB");
}

}  // namespace
}  // namespace spide
