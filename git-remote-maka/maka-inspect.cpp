#include "cli/inspect/inspect.h"

int main(int count, char** arguments) {
    maka::cli::run_program(count, arguments, maka::cli::inspect);
}
