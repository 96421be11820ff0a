// A push, as a front end hands it over: who pushes, which refs are to change, and where the objects are.
// It needs no repository on the pusher's side. receive.h has the steps that follow.
#pragma once

#include "admission/grants.h"
#include "git/objects/open_repository.h"
#include "git/ref_update/ref_transaction.h"
#include "git/repo/service.h"
#include "platform/base/file.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace maka::receive {

struct Principal {
    // For a store's log. Without one the log names whoever runs this process.
    std::optional<std::string> name = std::nullopt;
    // These narrow what admission allows, and never widen it.
    admission::Grants grants = {};
};

// A ref's name, the id that the pusher was shown, and the id that it is to have. No id means no ref.
using RefCommand = git::RefChange;

// Whether git is to send a push certificate, signed with the key of whoever runs this process.
enum class Signing { no, if_asked, yes };

struct PushOptions {
    git::Atomicity atomicity = git::Atomicity::each_alone;
    bool progress = false;
    bool dry_run = false;
    Signing signing = Signing::no;
    git::CustomService custom_service = std::nullopt;
    std::vector<std::string> push_options = {};
};

// The objects are in a repository on this machine, and only those that the destination lacks will be read.
struct ObjectsInRepository {
    git::OpenRepository& repository;
};

// The objects come as one pack, which may be thin, from a file, pipe or socket. As in git's protocol, a push
// that only deletes has none, and `input` is then not read.
struct ObjectsInPack {
    const platform::File& input;
};

struct Push {
    Principal principal;
    // No ref may come twice.
    std::vector<RefCommand> commands;
    PushOptions options;
    // What this refers to must outlive the push.
    std::variant<ObjectsInRepository, ObjectsInPack> objects;
};

} // namespace maka::receive
