#include "fixtures.h"

#include "platform/base/filesystem.h"
#include "platform/fs/machine.h"
#include "platform/fs/path_lock.h"
#include "platform/fs/sync_batch.h"
#include "platform/fs/temporary_file.h"
#include "platform/process/process.h"
#include "platform/process/process_table.h"
#include "platform/process/uninterruptible.h"

#include <algorithm>
#include <fstream>
#include <thread>

namespace maka::test {

using platform::File;

namespace {

platform::Command child_command(Words arguments) {
    arguments.insert(arguments.begin(), {platform::program_directory() + "/maka-portable-tests", "child"});
    return {arguments, platform::current_environment()};
}

} // namespace

TEST_CASE_FIXTURE(Directory, "files: names are Unicode, and content is bytes") {
    const std::string name = "gr\xc3\xbc\xc3\x9f \xe6\x97\xa5\xe6\x9c\xac";
    const std::string content("a\r\nb\n\x1a\0z", 8);
    platform::write_new_file(path_of(name), content);
    CHECK(read(name) == content);
    CHECK(platform::MappedFile::open(path_of(name))->bytes() == content);
    CHECK(platform::list_directory(path).at(0).name == name);
    CHECK(platform::real_path_of(path_of("./" + name)) == path_of(name));
    CHECK(platform::status_of(path_of(name))->owner == platform::current_user());

    File::require(path_of(name), File::Mode::append).write("!");
    CHECK(read(name) == content + "!");
    CHECK_FALSE(platform::truncate_file(path_of(name), 1));
    CHECK(read(name) == "a");
}

TEST_CASE_FIXTURE(Directory, "files: failures have the same names everywhere") {
    write("directory/file", "");
    const auto creating = [&](const std::string& name) {
        std::error_code error;
        File::try_open(path_of(name), File::Mode::create_new, error);
        return error;
    };
    CHECK(creating("directory/file") == std::errc::file_exists);
    CHECK(creating("directory/file/below") == std::errc::not_a_directory);
    CHECK(creating("missing/file") == std::errc::no_such_file_or_directory);
    CHECK(creating(std::string(platform::longest_path(), 'x')) == std::errc::filename_too_long);
    CHECK(platform::make_directory(path_of("directory")) == std::errc::file_exists);
    CHECK(platform::remove_empty_directory(path_of("directory")) == std::errc::directory_not_empty);
    CHECK(platform::list_directory(path_of("missing")).empty());
    CHECK_FALSE(platform::status_of(path_of("directory/file/below")));
}

TEST_CASE_FIXTURE(Directory, "files: a name is kept as it is, or refused") {
    for (const std::string name : {"nul", "AUX.txt", "com1", "dot.", "space ", "a:b"}) {
        std::error_code error;
        const bool is_made = File::try_open(path_of(name), File::Mode::create_new, error).has_value();
        CHECK(std::ranges::count(platform::list_directory(path), name, &platform::DirectoryEntry::name) ==
              (is_made ? 1 : 0));
        CHECK(platform::exists(path_of(name)) == is_made);
    }
}

TEST_CASE_FIXTURE(Directory, "files: a reader keeps nobody from writing, renaming or removing") {
    write("file", "old");
    const File reader = File::require(path_of("file"), File::Mode::read);
    File::require(path_of("file"), File::Mode::append).write("er");
    CHECK_FALSE(platform::rename_file(path_of("file"), path_of("moved")));
    CHECK_FALSE(platform::remove_file(path_of("moved")));
    CHECK(reader.read_rest() == "older");
}

TEST_CASE_FIXTURE(Directory, "files: a mapped file can be replaced, and stays as it was") {
    write("packed-refs", "old");
    const auto mapped = platform::MappedFile::open(path_of("packed-refs"));
    write("packed-refs", "newer");
    CHECK(mapped->bytes() == "old");
    CHECK(read("packed-refs") == "newer");
    CHECK(mapped->status() != platform::status_of(path_of("packed-refs")));
}

TEST_CASE_FIXTURE(Directory, "files: replacing outlasts a reader that does not share") {
    write("file", "old");
    std::ifstream stranger(path_of("file"));
    REQUIRE(stranger.is_open());
    const std::jthread closer([&] {
        platform::system_clock().sleep(std::chrono::milliseconds(30));
        stranger.close();
    });
    write("file", "new");
    CHECK(read("file") == "new");
}

TEST_CASE_FIXTURE(Directory, "files: a read-only one can be synced, replaced and removed") {
    for (const char* name : {"a", "b", "tree/c"}) {
        write(name, "old");
        CHECK_FALSE(platform::set_mode(path_of(name), 0444));
    }
    platform::SyncBatch batch;
    batch.add(path_of("a"));
    batch.add(path);
    CHECK(batch.flush());
    CHECK(platform::status_of(path_of("a"))->mode == 0444);
    write("a", "new");
    CHECK(read("a") == "new");
    CHECK_FALSE(platform::remove_file(path_of("b")));
    platform::remove_tree(path_of("tree"));
    CHECK(platform::list_directory(path).size() == 1);
}

TEST_CASE_FIXTURE(Directory, "files: a hard link is the same file, and a reflink is another or nothing") {
    write("file", "content");
    CHECK_FALSE(platform::link_file(path_of("file"), path_of("link")));
    CHECK(platform::link_file(path_of("file"), path_of("link")) == std::errc::file_exists);
    CHECK(platform::status_of(path_of("file"))->identity == platform::status_of(path_of("link"))->identity);

    platform::TemporaryFile copy(path_of("copy"), 0444);
    const bool is_shared = platform::reflink(File::require(path_of("file"), File::Mode::read), copy.file());
    copy.close();
    File::require(path_of("file"), File::Mode::append).write("!");
    CHECK(platform::read_file(copy.path()) == (is_shared ? "content" : ""));
}

TEST_CASE_FIXTURE(Directory, "paths: going up ends at the root") {
    std::string_view top = path;
    for (int step = 0; step < 100; ++step) {
        top = platform::parent_of(top);
    }
    CHECK(platform::is_absolute(top));
    CHECK(platform::is_directory(std::string(top)));
    CHECK(platform::without_trailing_slashes(top) == top);
    CHECK(platform::is_within(path, top));
    CHECK(platform::join("elsewhere", path) == path);
    CHECK(platform::resolved_path(path_of("new/./file/")) == path_of("new/file"));
}

TEST_CASE_FIXTURE(Skeleton, "folding: it is found exactly where the filesystem does it") {
    CHECK(platform::folds_case(path, "refs") == ignores_case());
    platform::make_directory(path_of("REFS"));
    CHECK(platform::folds_case(path, "refs") == ignores_case());
    CHECK(platform::other_spelling(path, "refs/Heads/main") == "refs/heads");
    CHECK_FALSE(platform::other_spelling(path, "refs/heads/main"));
}

TEST_CASE_FIXTURE(Directory, "locks: one holder at a time, and any tag that is seen is the holder's") {
    using Attempt = platform::PathLock::Attempt;
    auto first = std::optional(platform::PathLock::on_new_file(path_of("locks/one")));
    auto second = platform::PathLock::on_new_file(path_of("locks/one"));
    CHECK(first->try_take() == Attempt::taken);
    CHECK(second.try_take() == Attempt::busy);
    CHECK_FALSE(second.shown_tag());
    first->show_tag(4711);
    CHECK(second.shown_tag().value_or(4711) == 4711);
    CHECK(second.holder_shows_tag(4711) == second.shown_tag().has_value());
    CHECK_FALSE(second.holder_shows_tag(4712));
    CHECK_FALSE(second.take_within(std::chrono::milliseconds(5)));
    first.reset();
    CHECK(second.take_within(std::chrono::seconds(60)));
}

TEST_CASE("processes: arguments, variables, bytes and the exit code arrive unchanged") {
    platform::Command command =
        child_command({"", "two words", "\"quoted\"", "back\\\\\"slash\\", "*", "\xe6\x97\xa5"});
    command.environment["GREETING"] = "gr\xc3\xbc\xc3\x9f";
    command.input = std::string("a\r\nb\n\x1a\0", 7) + std::string(300'000, 'x');
    std::string output;
    CHECK(platform::run(command, [&](std::string_view piece) { output += piece; }).shell_code() == 7);
    const Words arguments(command.arguments.begin() + 1, command.arguments.end());
    CHECK((output == concat(joined(arguments, "|"), "|gr\xc3\xbc\xc3\x9f|", *command.input)));
    std::string again;
    std::string errors;
    CHECK(platform::run(
              command, [&](std::string_view piece) { again += piece; },
              [&](std::string_view piece) { errors += piece; })
              .code == 7);
    CHECK((again == output));
    CHECK(errors.empty());
    CHECK_THROWS_AS(platform::run({{"no-such-program-anywhere"}, {}}), Error);
}

TEST_CASE("processes: a child is in the table until it is ended") {
    const auto is_our_child = [](int id) {
        const auto process = platform::process_info(id);
        return process && process->parent == platform::current_process() &&
               !platform::process_arguments(id).empty();
    };
    const auto is_unseen = [&] { return std::ranges::none_of(platform::all_processes(), is_our_child); };
    CHECK(platform::run_while(child_command({"hang"}), is_unseen).shell_code() > 128);
    CHECK(is_unseen());
    CHECK(platform::process_user(platform::current_process()) == platform::current_user());
}

TEST_CASE("uninterruptible: what a section changes or throws comes back") {
    int runs = 0;
    const auto section = [&] {
        ++runs;
        throw Error(Fault::disk_full, "full");
    };
    CHECK_THROWS_WITH_AS(platform::run_uninterruptibly(section), "full", Error);
    CHECK(runs == 1);
}

} // namespace maka::test
