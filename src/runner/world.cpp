#include "runner/world.hpp"

#include <mpi.h>

#include <thread>

#include "runner/process.hpp"

namespace spide {
namespace {

constexpr int tag = 0;

template <class Condition>
void sleep_until(const Condition& holds) {
    const Backoff backoff(std::chrono::milliseconds{10});
    while (!holds()) std::this_thread::sleep_for(backoff.pause());
}

void complete(MPI_Request& request) {
    sleep_until([&] {
        int done = 0;
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        return done != 0;
    });
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

bool probe(int source, MPI_Status& status) {
    // Open MPI looks for a match first and reads the network second, so one call misses what has just come.
    int found = 0;
    for (int i = 0; i < 2 && found == 0; ++i) MPI_Iprobe(source, tag, MPI_COMM_WORLD, &found, &status);
    return found != 0;
}

}  // namespace

World::World() : uses_mpi_(process::has_launcher()) {
    if (!uses_mpi_) return;
    int provided = 0;
    int rank = 0;
    int size = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    rank_ = static_cast<std::size_t>(rank);
    size_ = static_cast<std::size_t>(size);
}

World::~World() {
    if (uses_mpi_) MPI_Finalize();
}

void World::send(std::size_t rank, const std::string& bytes) const {
    MPI_Request request{};
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(rank), tag,
              MPI_COMM_WORLD, &request);
    complete(request);
}

std::string World::receive(std::size_t rank) const {
    const auto source = static_cast<int>(rank);
    MPI_Status status{};
    sleep_until([&] { return probe(source, status); });
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::string bytes(static_cast<std::size_t>(size), '\0');
    MPI_Request request{};
    MPI_Irecv(bytes.data(), size, MPI_BYTE, source, tag, MPI_COMM_WORLD, &request);
    complete(request);
    return bytes;
}

std::optional<std::size_t> World::next_sender() const {
    MPI_Status status{};
    if (size_ == 1 || !probe(MPI_ANY_SOURCE, status)) return std::nullopt;
    return static_cast<std::size_t>(status.MPI_SOURCE);
}

}  // namespace spide
