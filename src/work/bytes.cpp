#include "work/bytes.hpp"

#include <stdexcept>

namespace spide {

void ByteWriter::put(const Record& record) {
    (*this)(record.job, record.seconds, std::uint8_t{record.error.has_value()});
    if (record.error) put(*record.error);
    const auto& [source, data, arm, options, versions, replicate] = record.origin;
    (*this)(record.metrics, record.arrays, record.fingerprint, record.data_digest, record.ended);
    (*this)(source, data, arm, options, versions, replicate);
}

Record ByteReader::next_record_of_format_1() {
    Record record;
    (*this)(record.job, record.seconds);
    if (next<std::uint8_t>() != 0) record.error = next<std::string>();
    (*this)(record.metrics, record.arrays);
    return record;
}

void ByteReader::get(Record& record) {
    record = next_record_of_format_1();
    auto& [source, data, arm, options, versions, replicate] = record.origin;
    (*this)(record.fingerprint, record.data_digest, record.ended, source, data, arm, options, versions,
            replicate);
}

std::string_view ByteReader::take(std::uint64_t count, std::size_t width) {
    if (count > rest_.size() / width) throw std::out_of_range("an entry ends too soon");
    const auto bytes = rest_.substr(0, count * width);
    rest_.remove_prefix(bytes.size());
    return bytes;
}

}  // namespace spide
