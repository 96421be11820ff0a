// The subcommands that list a store's repositories, and what has happened to one.

#include "cli/common/subcommands.h"
#include "cli/store/batch.h"
#include "cli/store/health_report.h"
#include "platform/base/text.h"
#include "store/commit/event_log.h"
#include "store/health/health.h"
#include "store/model/names.h"

namespace maka::cli {
namespace {

void print_event(const store::Event& event) {
    const auto& [state, note, time] = event.entry;
    print_line(Tone::good, event.kind(),
               concat(utc_text(time), "  generation ", state.generation, !event.node ? "" : " on ",
                      event.node.value_or(""), "  by ", note.author));
    for (const store::Change& change : note.changes) {
        print_detail(concat(change.name, " ", change.from ? change.from->id.hex() : "(new)", " -> ",
                            change.to ? change.to->id.hex() : "(deleted)"));
    }
    if (note.changes.empty()) {
        std::string text = concat("HEAD ", state.head, "; members ", joined(state.members));
        for (const catalog::PolicyEntry& entry : state.policy) {
            text += concat("; ", entry.key, "=", entry.value);
        }
        print_detail(text + (state.moved_to.empty() ? "" : "; becomes " + state.moved_to));
    }
}

} // namespace

int list(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka list <store> [--removed] [--json]

Lists a store's repositories. It asks only the catalog.)");
    command.flag("removed", "list those that are removed, and not purged yet")
        .flag("json", "print one JSON object");
    if (!command.parse(arguments, 1, 1)) {
        return 0;
    }
    store::Store store = command.open(admission::Action::read);
    Json items = Json::array();
    for (const auto& [key, record] : select_records(store, std::nullopt)) {
        const store::State& state = record.state;
        if (key.starts_with(store::removed_prefix) != command.has("removed")) {
            continue;
        }
        const std::string& name = command.has("removed") ? state.former_name : key;
        if (command.has("json")) {
            items.push_back({{"name", name},
                             {"identity", state.identity},
                             {"generation", state.generation},
                             {"head", state.head},
                             {"object_format", name_of(state.hash)},
                             {"members", state.members}});
        } else {
            print_line(name);
        }
    }
    if (command.has("json")) {
        print_json({{"repositories", std::move(items)}});
    }
    return 0;
}

int show_log(const Arguments& arguments) {
    StoreCommand command(R"(usage: git maka log <store> <repo> [--ref <ref>] [-n <count>] [--json]

Shows who moved which ref from what to what, newest first. To undo a push:
git fetch origin <old id> && git push --force origin <old id>:<ref>)");
    command.option("ref", "<ref>", "only what moved this branch or ref")
        .option("max-count,n", "<count>", "at most so many entries")
        .flag("json", "print one JSON object");
    if (!command.parse(arguments, 2, 2)) {
        return 0;
    }
    const std::string name = command.repository().value();
    const auto most = static_cast<std::size_t>(command.number("max-count", INT32_MAX, 1, INT32_MAX));
    const auto ref = command.value("ref");
    store::Store store = command.open(admission::Action::read);
    Json items = Json::array();
    std::size_t shown = 0;
    const store::State state = store::expect_repository(name, store.find(name)).state;
    for (store::Event& event : history_of(store, name, state, state.members, ref ? SIZE_MAX : most)) {
        std::erase_if(event.entry.note.changes, [&](const store::Change& change) {
            return ref && change.name != *ref && change.name != "refs/heads/" + *ref;
        });
        if ((ref && event.entry.note.changes.empty()) || ++shown > most) {
            continue;
        }
        if (command.has("json")) {
            items.push_back(as_json(event));
        } else {
            print_event(event);
        }
    }
    if (command.has("json")) {
        print_json({{"entries", std::move(items)}});
    }
    return 0;
}

} // namespace maka::cli
