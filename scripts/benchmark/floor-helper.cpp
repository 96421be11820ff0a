// git-remote-floor: a remote helper that does nothing, so its time is what git itself spends on any helper.
// The address in `floor::<address>` is a file that holds the answer to `list`. Every push is answered `ok`
// and every fetch is taken as done. With `floor::upload-pack:<repository>` it becomes `git upload-pack`
// instead. It uses only the C library, to start as fast as a program can.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <unistd.h>

namespace {

bool print_file(const char* path) {
    std::FILE* file = std::fopen(path, "rb");
    if (file == nullptr) {
        return false;
    }
    static char buffer[1 << 16];
    while (const std::size_t size = std::fread(buffer, 1, sizeof buffer, file)) {
        std::fwrite(buffer, 1, size, stdout);
    }
    return std::fclose(file) == 0;
}

int become_upload_pack(const char* repository) {
    std::fputs("\n", stdout);
    std::fflush(stdout);
    ::unsetenv("GIT_DIR");
    ::setenv("GIT_PROTOCOL", "version=2", 1);
    ::execlp("git", "git", "upload-pack", repository, nullptr);
    std::perror("git");
    return 1;
}

} // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fputs("usage: git-remote-floor <remote> <listing>\n", stderr);
        return 2;
    }
    constexpr std::string_view hand_over = "upload-pack:";
    const bool hands_over = std::string_view(argv[2]).starts_with(hand_over);
    bool in_batch = false;
    static char line[1 << 16];
    while (std::fgets(line, sizeof line, stdin) != nullptr) {
        const std::string_view command = line;
        if (command == "capabilities\n") {
            std::fputs(hands_over ? "option\nconnect\n\n" : "option\nfetch\npush\n\n", stdout);
        } else if (command == "connect git-upload-pack\n") {
            return become_upload_pack(argv[2] + hand_over.size());
        } else if (command.starts_with("option ")) {
            std::fputs("ok\n", stdout);
        } else if (command.starts_with("list")) {
            if (!print_file(argv[2])) {
                std::perror(argv[2]);
                return 1;
            }
            std::fputs("\n", stdout);
        } else if (command.starts_with("push ") || command.starts_with("fetch ")) {
            if (command.starts_with("push ")) {
                std::printf("ok %s", std::strrchr(line, ':') + 1);
            }
            in_batch = true;
            continue;
        } else if (in_batch) {
            std::fputs("\n", stdout);
            in_batch = false;
        } else {
            break;
        }
        std::fflush(stdout);
    }
    return 0;
}
