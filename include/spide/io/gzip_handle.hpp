#pragma once

#include <memory>

struct gzFile_s;

namespace spide::detail {

struct GzipCloser {
    void operator()(gzFile_s* file) const;
};
using GzipHandle = std::unique_ptr<gzFile_s, GzipCloser>;

}  // namespace spide::detail
