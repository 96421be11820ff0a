#include "fixtures.h"

#include "admission/gate.h"

namespace maka::test {
namespace {

struct Admitting : Skeleton {
    // The reason, or "admitted". With a ref, it is for a push.
    static std::string verdict(const std::string& url, const std::string& ref = {},
                               const std::string& key = "a.b", const std::string& value = {}) {
        const git::Config config({{git::Scope::global, key, value}});
        const admission::Gate gate(admission::parse_address(url, config),
                                   admission::Policy(config, "origin"));
        const admission::Verdict verdict = gate.look(
            ref.empty() ? admission::Operation()
                        : admission::Operation{admission::Purpose::push, {{ref, admission::Action::write}}});
        const admission::Refusal* refusal = verdict.findings.main_refusal();
        return refusal == nullptr ? "admitted" : std::string(name_of(refusal->reason));
    }
};

} // namespace

TEST_CASE_FIXTURE(Admitting, "admission: each layer names what is wrong") {
    CHECK(verdict(path) == "admitted");
    CHECK(verdict("maka::" + path + "/", "refs/heads/main") == "admitted");
    CHECK(verdict(path_of(std::string(platform::longest_path(), 'x'))) == "path-too-long");
    CHECK(verdict(path_of("missing")) == "path-missing");
    CHECK(verdict(path_of("HEAD")) == "path-not-directory");
    CHECK(verdict(path_of("objects")) == "not-a-repository");
    CHECK(verdict(path, "refs/heads/main", "maka.allow", "read") == "not-granted");
    write("HEAD", "nonsense\n");
    CHECK(verdict(path) == "head-invalid");
}

TEST_CASE_FIXTURE(Admitting, "admission: roots and aliases confine") {
    CHECK(verdict(path, "", "maka.root", std::string(platform::parent_of(path))) == "admitted");
    CHECK(verdict(path, "", "maka.root", path_of("refs")) == "path-outside-roots");
    CHECK(verdict("maka://here/.", "", "maka.here.path", path) == "admitted");
    CHECK(verdict("maka://here/..", "", "maka.here.path", path_of("refs")) == "path-outside-roots");
}

TEST_CASE_FIXTURE(Admitting, "admission: a lock blocks another case only where the filesystem folds it") {
    write("refs/heads/Main.lock", "");
    CHECK(verdict(path, "refs/heads/Main") == "ref-locked");
    CHECK(verdict(path, "refs/heads/main") == (ignores_case() ? "ref-locked" : "admitted"));
    CHECK(verdict(path, "refs/heads/other") == "admitted");
}

} // namespace maka::test
