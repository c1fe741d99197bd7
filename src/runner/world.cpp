#include "runner/world.hpp"

#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <set>

#include "runner/mpi_start.hpp"

namespace spide {
namespace {

constexpr int tag = 0;

#ifdef MPICH_VERSION
constexpr bool is_mpich = true;
#else
constexpr bool is_mpich = false;
#endif

bool probe(MPI_Status& status) {
    // Open MPI looks for a match first and reads the network second, so one call misses what has just come.
    int found = 0;
    for (int i = 0; i < 2 && found == 0; ++i)
        MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status);
    return found != 0;
}

}  // namespace

struct World::Transfer {
    int peer = 0;
    std::shared_ptr<std::string> bytes;
    MPI_Request request = MPI_REQUEST_NULL;

    bool is_complete() {
        int complete = 0;
        MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
        return complete != 0;
    }
};

World::World() : uses_mpi_(start_mpi()) {
    if (!uses_mpi_) return;
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    rank_ = static_cast<std::size_t>(rank);
    size_ = static_cast<std::size_t>(size);
}

World::~World() = default;

void World::post(std::size_t rank, std::shared_ptr<std::string> bytes) {
    Transfer& sent = outgoing_.emplace_back(Transfer{static_cast<int>(rank), std::move(bytes)});
    MPI_Isend(sent.bytes->data(), static_cast<int>(sent.bytes->size()), MPI_BYTE, sent.peer, tag,
              MPI_COMM_WORLD, &sent.request);
}

std::vector<World::Delivery> World::poll() {
    if (size_ == 1) return {};
    std::erase_if(outgoing_, [](Transfer& sent) { return sent.is_complete(); });
    for (MPI_Status status{}; probe(status);) {
        int size = 0;
        MPI_Get_count(&status, MPI_BYTE, &size);
        Transfer& coming = incoming_.emplace_back(
            Transfer{status.MPI_SOURCE, std::make_shared<std::string>(static_cast<std::size_t>(size), '\0')});
        MPI_Irecv(coming.bytes->data(), size, MPI_BYTE, coming.peer, tag, MPI_COMM_WORLD, &coming.request);
    }
    std::vector<Delivery> deliveries;
    std::set<int> delayed;
    std::erase_if(incoming_, [&](Transfer& coming) {
        if (delayed.contains(coming.peer) || !coming.is_complete()) {
            delayed.insert(coming.peer);
            return false;
        }
        deliveries.push_back({static_cast<std::size_t>(coming.peer), std::move(*coming.bytes)});
        return true;
    });
    return deliveries;
}

void World::finalize() {
    if (!uses_mpi_) return;
    for (Transfer& sent : outgoing_) MPI_Wait(&sent.request, MPI_STATUS_IGNORE);
    MPI_Finalize();
}

bool World::needs_exit_handlers() const {
    return uses_mpi_ && is_mpich;
}

void World::abort(int code) {
    std::fflush(nullptr);
    MPI_Abort(MPI_COMM_WORLD, code);
    std::_Exit(code);
}

}  // namespace spide
