// Skipping admission must not compile, and a ticket works once.
#include "support.h"

#include "admission/gate.h"
#include "git/repo/programs.h"
#include "platform/base/text.h"

#include <algorithm>
#include <array>

namespace maka::test {
namespace {

using admission::Action;
using admission::Purpose;

constexpr std::string_view preamble = R"(
#include "admission/gate.h"
#include "store/admin/init.h"
#include "store/mend/recover_store.h"
#include "transfer/fetch/hand_over.h"
#include "transfer/push/push.h"
using namespace maka;
using namespace maka::admission;
using namespace maka::transfer;
extern Gate gate;
extern Ticket ticket, other;
extern Verdict verdict;
extern Listing listing;
extern git::OpenRepository local;
extern receive::StagedPush staged;
extern StorePlace place;
extern std::string directory;
)";

// The statement is the same both times but for what replaces its `@`.
struct Misuse {
    std::string_view statement;
    std::string_view wrong;
    std::string_view right = "std::move(ticket)";
};

constexpr auto misuses = std::to_array<Misuse>({
    {"Ticket copy(@);", "ticket"},
    {"other = @;", "ticket"},
    {"Verdict copy(@);", "verdict", "std::move(verdict)"},
    {"Ticket forged{@};", ""},
    {"Ticket forged{@};", "nullptr"},
    {"struct Forged : Ticket { Forged() : Ticket(@) {} };", "nullptr"},
    {"auto repository = @.redeem(Purpose::read);", "ticket"},
    {"@gate.admit({});", "", "auto kept = "},
    {"@gate.look({});", "", "auto kept = "},
    {"receive::AdmittedPush admitted(staged, @, gate.backoff());", "{}"},
    {"receive::AdmittedPush admitted(staged, @, gate.backoff());", "ticket"},
    {"receive::AdmittedPush admitted(staged, @gate.backoff());", "", "std::move(ticket), "},
    {"judge_pushes(std::vector<@>(), listing);", "receive::StagedPush", "receive::AdmittedPush"},
    {"fetch(@, listing, local.repository, {}, {});", "{}"},
    {"fetch(@, listing, local.repository, {}, {});", "ticket"},
    {"fetch(@listing, local.repository, {}, {});", "", "std::move(ticket), "},
    {"list_refs(@, Direction{}, {});", "{}"},
    {"list_refs(@, Direction{}, {});", "ticket"},
    {"list_refs(@, Direction{}, {});", "local.repository"},
    {"serve(@, {}, {}, {});", "{}"},
    {"serve(@, {}, {}, {});", "ticket"},
    {"serve(@, {}, {}, {});", "local.repository"},
    {"store::open_store(@, {});", "std::string()", "std::move(ticket).redeem_in_store(Purpose::push)"},
    {"store::open_store(@, store::Descriptor(), {});", "directory", "place"},
    {"store::open_store_for(@, {}, {}, {});", "directory", "place"},
    {"store::open_catalog(@, {}, {});", "directory", "place"},
    {"store::open_catalog_at(@directory, {}, {});", "", "place, "},
    {"store::node_opener(@directory, {});", "", "place, "},
    {"store::read_descriptor(@);", "directory", "place"},
    {"store::write_descriptor(@, {});", "directory", "place"},
    {"store::recall_nodes(@);", "directory", "place"},
    {"store::recover_store(@, {}, {}, {});", "StorePlace({}, {})",
     "std::move(ticket).redeem_in_store(Purpose::push)"},
});

// One run of the compiler judges all of them: each is a function, whose errors name the file "case-<index>".
git::Captured compile(std::string_view Misuse::*variant) {
    std::string source(preamble);
    for (std::size_t index = 0; index < misuses.size(); ++index) {
        std::string statement(misuses[index].statement);
        statement.replace(statement.find('@'), 1, misuses[index].*variant);
        source += concat("#line 1 \"case-", index, "\"\nvoid case_", index, "() { ", statement, " }\n");
    }
    platform::Environment environment = platform::current_environment();
    environment["CPATH"] = MAKA_INCLUDE_PATH;
    const std::string script = R"("$0" $1 -std=c++20 -fsyntax-only -Werror=unused-result -x c++ - 2>&1)";
    return git::capture({{"sh", "-c", script, MAKA_COMPILER, MAKA_NO_ERROR_LIMIT}, environment, source});
}

bool has_error(std::string_view output, std::size_t index) {
    return std::ranges::any_of(split(output, '\n'), [&](std::string_view line) {
        return line.starts_with(concat("case-", index, ":")) &&
               line.find(" error: ") != std::string_view::npos;
    });
}

} // namespace

TEST_CASE("tickets: code that copies, forges, drops or omits one does not compile") {
    const git::Captured control = compile(&Misuse::right);
    REQUIRE_MESSAGE(control.exit.succeeded(), control.output);

    const git::Captured misused = compile(&Misuse::wrong);
    for (std::size_t index = 0; index < misuses.size(); ++index) {
        INFO(misuses[index].statement, " with ", quote(misuses[index].wrong));
        CHECK(has_error(misused.output, index));
    }
}

TEST_CASE("tickets: one is good for one use, its own purpose and the admitted refs") {
    const BareRepository repository;
    const admission::Gate gate(admission::parse_address(repository.path(), {}),
                               admission::Policy(config_of({"maka.allow=write:refs/heads/*"}), "origin"));
    const admission::RefAction branch = {"refs/heads/main", Action::write};
    const admission::RefAction tag = {"refs/tags/v1", Action::write};
    std::optional<admission::Ticket> ticket = gate.look({Purpose::push, {branch, tag}}).ticket;
    REQUIRE(ticket);
    const auto redeem = [&](Purpose purpose) {
        return fault_of([&] { (void)std::move(*ticket).redeem(purpose); });
    };

    CHECK(ticket->covers(branch));
    CHECK_FALSE(ticket->covers(tag));
    CHECK_FALSE(ticket->covers({branch.ref, Action::force}));
    SUBCASE("twice") {
        CHECK(redeem(Purpose::push) == "none");
        CHECK(redeem(Purpose::push) == name_of(Fault::internal));
    }
    SUBCASE("for another purpose") {
        CHECK(redeem(Purpose::read) == name_of(Fault::internal));
    }
}

} // namespace maka::test
