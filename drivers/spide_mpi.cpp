#include "study_main.hpp"

int main(int argc, char** argv) {
    return spide::cli::study_main(argc, argv, &spide::Study::run);
}
