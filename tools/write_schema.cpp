// Prints the JSON Schema of scenarios: write_schema > scenarios/schema.json

#include <iostream>

#include "spide/study/study.hpp"

int main() {
    return std::cout << spide::scenario_schema() << std::flush ? 0 : 1;
}
