#include "cli/inspect.h"

int main(int count, char** arguments) {
    return maka::cli::run_program(count, arguments, maka::cli::inspect);
}
