#include "checker.h"

#include <fstream>
#include <iostream>

int main(int argc, char** argv) try {
    if (argc != 3 || std::string(argv[1]) != "--check") {
        throw std::runtime_error("usage: maka-simulation --check <file>");
    }
    std::ifstream file(argv[2]);
    if (!file) {
        throw std::runtime_error(std::string("cannot read '") + argv[2] + "'");
    }
    const auto violation = maka::simulation::find_violation(maka::simulation::read_history(file));
    std::cout << violation.value_or("linearizable") << "\n";
    return violation ? 1 : 0;
} catch (const std::exception& error) {
    std::cerr << "maka-simulation: " << error.what() << "\n";
    return 2;
}
