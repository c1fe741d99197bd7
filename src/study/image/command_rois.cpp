#include "study/image/command_rois.hpp"

#include <xxhash.h>

#include "spide/io/image_csv.hpp"
#include "spide/io/mask.hpp"

namespace spide::study {

CommandRois::CommandRois(const Task& task, const JobContext& job)
    : task_(task), seed_(job.seed), run_(*task.command, CommandRole::method, task.option_files, job.site) {}

Labels CommandRois::draw(const Image& image, std::size_t sample) {
    namespace fs = std::filesystem;
    const fs::path input =
        run_.folder() / (task_.command->input == InputFormat::imzml ? "input.imzML" : "input.csv");
    const fs::path output = run_.folder() / "output.csv";
    write_image_file(input, image);
    fs::remove(output);
    run_.run({{placeholder::input, input},
              {placeholder::output, output},
              {placeholder::seed, std::to_string(command_seed({seed_.value + sample}, CommandRole::method))}},
             task_.options);
    if (!fs::is_regular_file(output))
        run_.fail(fmt::format("wrote no file at {}. It must write its mask there.", placeholder::output));

    Labels labels(image.n_pixels(), 1);
    try {
        const PixelIndex index(image.pixels());
        for (const std::size_t pixel : Mask(output, index).pixels_in("")) labels[pixel] = 0;
    } catch (const InputError& error) {
        run_.fail(fmt::format("wrote, for sample {}, an unusable {}", sample + 1, error.what()));
    }
    hash_ = XXH3_64bits_withSeed(labels.data(), labels.size() * sizeof(Label), hash_);
    return labels;
}

double CommandRois::fingerprint() const {
    return task_.command->repeatable ? static_cast<double>(hash_ >> 32U) : NAN;
}

}  // namespace spide::study
