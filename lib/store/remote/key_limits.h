// What a host lets the key of one connection do. Unlike a client's own grants this is a real boundary, so it
// believes nothing that the client says about a change, and works each out again from the replica.
#pragma once

#include "admission/policy.h"
#include "catalog/model/catalog.h"
#include "store/replica/local_node.h"
#include "wire/call_terms.h"

namespace maka::store {

using wire::Need;

class KeyLimits {
public:
    // `host` is the policy of the host's own user, which applies too. Throws `bad_grant` or `bad_config`.
    KeyLimits(admission::Policy host, const std::vector<std::string>& roots,
              std::optional<std::string> allow);

    [[nodiscard]] bool is_restricted() const { return !grants_.allow_everything(); }
    // For the client, which then refuses ref by ref; nothing if the key is not restricted.
    [[nodiscard]] std::optional<std::string> shown_grants() const;

    // These throw `not_granted`.
    void expect_covered(const std::string& path) const;
    void expect(Need need, std::string_view call) const;
    // Asks whether the repository's own `maka.accept` allows reading.
    void expect_readable(LocalNode& node, const std::string& name) const;
    // A restricted key may only move a record on by a push.
    void expect_commit_allowed(const std::string& key, const catalog::Value& before,
                               const catalog::Value& after) const;

    // Why this key may not make the proposal; nothing if it may. The replica's own checks come afterwards.
    [[nodiscard]] std::optional<Reply> objection_to(LocalNode& node, const std::string& name,
                                                    const Proposal& proposal) const;

private:
    admission::Roots roots_;
    admission::Grants grants_;
    std::optional<std::string> allow_;
};

// Absolute, with `~` expanded. Throws `bad_request` for a path that is relative or climbs.
std::string host_path(const std::string& path);

} // namespace maka::store
