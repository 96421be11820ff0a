// Deltas, packs and ancestry, with stock git as the judge.
#include "support.h"

#include "git/base/compression.h"
#include "git/formats/delta.h"
#include "git/objects/history.h"
#include "git/packs/pack_writer.h"
#include "platform/base/heartbeat.h"
#include "platform/base/text.h"
#include "platform/fs/temporary_file.h"

#include <algorithm>

namespace maka::test {
namespace {

constexpr git::HashAlgorithm hash = git::HashAlgorithm::sha1;

// A few insertions, deletions and repeats.
std::string edited(std::string text, Random& random) {
    for (std::size_t left = 1 + random.below(4); left > 0; --left) {
        const std::string piece = random.below(2) == 0 ? random.bytes(random.below(200))
                                                       : text.substr(random.below(text.size()), 100);
        text.replace(random.below(text.size()), random.below(50), piece);
    }
    return text;
}

// Merges, an octopus now and then, several roots, and dates in no order. Returns the commits, oldest first.
Words import_tangled_history(const BareRepository& repository, std::size_t count, Random& random) {
    std::string stream;
    Words arguments = {"rev-parse"};
    for (std::size_t index = 1; index <= count; ++index) {
        const std::string ref = concat("refs/heads/c", index);
        const std::size_t time = 1'000'000'000 + 1000 * random.below(20);
        stream += concat("commit ", ref, "\nmark :", index, "\ncommitter Test <test@example.com> ", time,
                         " +0000\ndata <<END\n", index, "\nEND\n");
        const std::size_t parents = index == 1 || random.below(15) == 0 ? 0 : 1 + random.below(7) / 3;
        for (std::size_t parent = 0; parent < parents; ++parent) {
            const std::size_t back = 1 + random.below(std::min<std::size_t>(index - 1, 10));
            stream += concat(parent == 0 ? "from :" : "merge :", index - back, "\n");
        }
        arguments.push_back(ref);
    }
    repository.git({"fast-import", "--quiet"}, stream);
    const std::string ids = repository.git(arguments);
    const std::vector<std::string_view> lines = split(ids, '\n');
    return {lines.begin(), lines.end()};
}

} // namespace

TEST_CASE("deltas: there is none where it would not halve the size") {
    Random random;
    const std::string base = random.bytes(5000);
    CHECK_FALSE(git::make_delta(base, random.bytes(5000)));
    CHECK_FALSE(git::make_delta(base, base.substr(0, 2000) + random.bytes(3000)));
    CHECK_FALSE(git::make_delta(base, ""));
    CHECK_FALSE(git::make_delta("", base));
    CHECK(git::make_delta(base, base + "more").value().size() < 50);
}

TEST_CASE("compression: only a sound stream of the stated size inflates") {
    const std::string data = Random().text({"one ", "two "}, 500) + "end";
    std::string stream;
    git::append_deflated(stream, data, git::Effort::loose);
    CHECK(git::inflated(stream + "next entry", data.size()) == data);
    CHECK_FALSE(git::inflated(stream, data.size() - 1));
    CHECK_FALSE(git::inflated(stream, data.size() + 1));
    CHECK_FALSE(git::inflated(stream.substr(0, stream.size() - 1), data.size()));
    stream.back() ^= 1;
    CHECK_FALSE(git::inflated(stream, data.size()));
}

TEST_CASE("checksums: a long one beats as it goes") {
    const std::string data(20U << 20U, 'x');
    platform::Heartbeat heartbeat = 0;
    platform::thread_heartbeat = &heartbeat;
    git::Hasher(hash).add(data);
    CHECK(heartbeat.exchange(0) > 2);
    CHECK(git::crc_of(data) == git::crc_of(data.substr(5), git::crc_of("xxxxx")));
    CHECK(heartbeat.load() > 6);
    platform::thread_heartbeat = nullptr;
}

TEST_CASE("packs: git resolves every delta and arrives at the same index") {
    Random random;
    // The sizes pass the limits of one copy instruction, and the last base repeats itself.
    const Words bases = {random.bytes(3000), random.bytes(70'000), random.bytes(300'000),
                         random.text({"a line\n", "another\n"}, 5000) + std::string(100'000, '\0')};
    constexpr std::size_t chain = 12;
    const BareRepository repository;
    const platform::TemporaryFile pack(repository.path_of("pack-"), 0666);
    const platform::TemporaryFile index(repository.path_of("index-"), 0666);
    git::PackWriter writer(pack.file(), 1 + bases.size() * (1 + chain), hash);
    std::map<git::ObjectId, std::string> written;
    const auto note = [&](const std::string& data) {
        return written.emplace(git::id_of({git::ObjectType::blob, data}, hash), data).first->first;
    };
    const auto add_blob = [&](const std::string& data) {
        const std::string entry = git::PackWriter::entry_for({git::ObjectType::blob, data});
        return writer.add_stored(note(data), entry, git::crc_of(entry));
    };

    add_blob("");
    for (std::string base : bases) {
        std::uint64_t offset = add_blob(base);
        for (std::size_t step = 0; step < chain; ++step) {
            const std::string target = edited(base, random) + "+";
            const std::string delta = git::make_delta(base, target).value();
            std::string deflated;
            git::append_deflated(deflated, delta, git::Effort::packed);
            offset = writer.add_delta(note(target), offset, delta.size(), deflated);
            base = target;
        }
    }
    const std::string checksum = writer.finish(index.file()).hex();

    CHECK(repository.git({"index-pack", "--strict", "--stdin"}, platform::read_file(pack.path()).value()) ==
          "pack\t" + checksum);
    const std::string stem = repository.path_of("objects/pack/pack-" + checksum);
    CHECK(platform::read_file(stem + ".idx") == platform::read_file(index.path()));
    git::ObjectDatabase objects(repository.open());
    for (const auto& [id, data] : written) {
        CHECK((objects.read(id).data == data));
    }
}

TEST_CASE("history: ancestry is what git merge-base says, whatever the dates") {
    const BareRepository repository;
    Random random;
    const Words commits = import_tangled_history(repository, 80, random);
    SUBCASE("without a commit-graph") {}
    SUBCASE("with one") {
        repository.git({"commit-graph", "write", "--reachable"});
    }
    SUBCASE("with a chain that lacks the newest commits") {
        for (const std::size_t tip : {30U, 60U}) {
            repository.git({"commit-graph", "write", "--split=no-merge", "--stdin-commits"},
                           commits[tip] + "\n");
        }
    }
    git::ObjectDatabase objects(repository.open());
    git::History history(objects);
    std::size_t ancestors = 0;
    constexpr std::size_t rounds = 150;
    for (std::size_t round = 0; round < rounds; ++round) {
        const std::string& older = commits[random.below(commits.size())];
        const std::string& newer = commits[random.below(commits.size())];
        const bool expected = repository.succeeds({"merge-base", "--is-ancestor", older, newer});
        INFO(older, " and ", newer);
        CHECK(history.is_ancestor(sha1(older), sha1(newer)) == expected);
        ancestors += expected ? 1 : 0;
    }
    CHECK(ancestors > 0);
    CHECK(ancestors < rounds);
    CHECK(history.is_ancestor(sha1(commits[0]), sha1(commits[0])));
    CHECK_FALSE(history.is_ancestor(sha1(std::string(40, '1')), sha1(commits.back())));
}

} // namespace maka::test
