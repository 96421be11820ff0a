#include "targets.h"

#include "admission/address.h"
#include "admission/grants.h"
#include "catalog/backends/location.h"
#include "git/refs/packed_refs.h"
#include "git/refs/ref_name.h"
#include "helper/requests.h"
#include "platform/base/text.h"
#include "store/model/names.h"
#include "store/replica/formats.h"
#include "wire/ssh.h"

namespace maka::fuzz {
namespace {

constexpr auto sha1 = git::HashAlgorithm::sha1;

template <typename Decode>
void expect_round_trip(std::string_view input, const Decode& decode) {
    std::string written;
    if (accepts([&] { written = encode(decode(input)); })) {
        expect(encode(decode(written)) == written, "what was read can be written and read again");
    }
}

} // namespace

void helper_commands(std::string_view input) {
    helper::Options options;
    std::vector<std::string> fetches;
    std::vector<std::string> pushes;
    for (std::string_view line : split(input, '\n')) {
        if (take_prefix(line, "option ")) {
            accepts(
                [&] { expect(options.set(line).find('\n') == std::string::npos, "an answer is one line"); });
        } else if (take_prefix(line, "fetch ")) {
            fetches.emplace_back(line);
        } else if (take_prefix(line, "push ")) {
            pushes.emplace_back(line);
        }
    }
    accepts([&] { return std::pair(options.for_fetch(), options.for_push()); });
    accepts([&] { return helper::parse_fetches(fetches, sha1); });
    accepts([&] {
        for (const helper::PushRequest& request : helper::parse_pushes(pushes, options, sha1)) {
            expect(git::is_valid_ref_name(request.ref), "only valid names are pushed");
        }
    });
}

void urls(std::string_view input) {
    // Git is started to expand these, which is slow, and its work.
    if (input.find('~') == std::string_view::npos && input.find("%(") == std::string_view::npos) {
        const git::Config config({{git::Scope::global, "maka.team.path", "/srv/team"}});
        accepts([&] { return admission::parse_address(input, config); });
    }
    accepts([&] {
        const wire::SshAddress address = wire::parse_ssh_url(input);
        expect(!address.destination.starts_with('-') &&
                   address.destination.find_first_of(" \n;`'\"") == std::string::npos &&
                   address.port.find_first_not_of("0123456789") == std::string::npos,
               "a host cannot pass for an option or a command");
    });
    accepts([&] { return catalog::parse_etcd_url(input); });
    if (std::string canonical; accepts([&] { canonical = catalog::canonical_catalog_url(input); })) {
        expect(catalog::canonical_catalog_url(canonical) == canonical, "a canonical URL stays as it is");
    }
    accepts([&] {
        expect(concat("/", store::repository_name(input)).find("/.") == std::string::npos,
               "a name cannot climb");
    });
}

// The first line is the list, and the rest a ref.
void grants(std::string_view input) {
    const std::string_view text = take_until(input, '\n');
    accepts([&] {
        const admission::GrantList list(text, "the input");
        for (const auto action :
             {admission::Action::write, admission::Action::force, admission::Action::remove}) {
            expect(!list.allows(action, input) || (list.allows(action, "") && !list.empty()),
                   "what is allowed on one ref is allowed on some");
        }
    });
}

void packed_refs(std::string_view input) {
    accepts([&] {
        const git::PackedRefs packed(sha1, std::string(input));
        accepts([&] { return std::pair(packed.find("refs/heads/main"), packed.first_from("refs/tags/")); });
        std::vector<std::string_view> names;
        packed.for_each([&](const git::RefView& ref) { names.push_back(ref.name); });
        // A file that says it is sorted is believed.
        if (!names.empty() && std::ranges::adjacent_find(names, std::greater_equal()) == names.end()) {
            for (const std::string_view name : names) {
                expect(packed.find(name).has_value(), "what is listed is found");
            }
            const git::PackedRefs rest(sha1, packed.without(std::span(names).first(1)));
            expect(!rest.find(names.front()), "what is removed is gone");
        }
    });
}

void stored_state(std::string_view input) {
    expect_round_trip(input, [](std::string_view text) { return store::decode_descriptor(text, "input"); });
    expect_round_trip(input, [](std::string_view text) { return store::decode_stamp(text, "input"); });
    expect_round_trip(input, [](std::string_view text) { return store::decode_stored_state(text, "input"); });
    expect_round_trip(input,
                      [](std::string_view text) { return store::decode_journal_entry(text, "input"); });
    expect_round_trip(input, [](std::string_view text) { return store::decode_notice(text, "input"); });
    expect_round_trip(input, catalog::decode_record);
    expect_round_trip(input, catalog::decode_settings);
}

} // namespace maka::fuzz
