#pragma once

#include <vector>

#include "spawn/affinity.hpp"
#include "spawn/spawn.hpp"

namespace spide::spawn {

/// All that a child of vfork needs, made beforehand because it may not allocate.
struct Transition {
    const Launch& launch;
    std::vector<char*> arguments;  ///< As exec takes them, like the environment.
    std::vector<char*> environment;
    Cpus cpus;
    int error = 0;  ///< Here the child leaves the errno of a step that failed.
};

/// Turns a child of vfork into the program, or sets `error` and exits. All signals must be blocked.
[[noreturn]] void become(Transition& transition) noexcept;

}  // namespace spide::spawn
