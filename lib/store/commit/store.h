// An open store: its catalog, its nodes, and how long to wait for either.
// One thread at a time may use it.
#pragma once

#include "catalog/model/lease.h"
#include "git/repo/settings.h"
#include "platform/base/error.h"
#include "store/model/node_admin.h"

#include <any>
#include <functional>
#include <map>
#include <set>

namespace maka::store {

using catalog::Record;

struct Timeouts {
    catalog::LeaseTerms lease = {};
    // A call that makes no progress for this long finds its node down.
    platform::Duration node = setting::node_timeout.by_default;
    // How long the last nodes are waited for once enough have answered a write, beyond the time that those
    // took.
    platform::Duration grace = setting::node_grace.by_default;

    [[nodiscard]] platform::Duration read_grace() const { return grace / 5; }
};

// The answer of a call that returns void.
struct Done {};

template <typename Result>
using AnswerFor = std::conditional_t<std::is_void_v<Result>, Done, Result>;

template <typename Value>
struct Answers {
    // Each node that was asked is in one of the two.
    std::map<std::string, Value> values;
    std::map<std::string, Error> failures;
};

// Tells `ask` when enough nodes have answered, after which the rest get only the grace of `Timeouts`. By
// default it waits until every node has answered or timed out.
template <typename Value>
struct Enough {
    // Whether this answer is a vote.
    std::function<bool(const Value&)> counts = [](const Value&) { return true; };
    // Whether these voters suffice.
    std::function<bool(const NodeNames&)> suffice = nullptr;
    // A read gives the rest the shorter `read_grace`.
    bool is_read = false;
    // Until this many have answered, a read has the longer grace of a write.
    std::size_t answers_worth_a_wait = 0;
};

// What the store's directory knows without asking the catalog.
struct CatalogMemory {
    // The catalog's URL, or for an embedded one the store's directory.
    std::string place = {};
    // These read and write the directory's copy of the settings. Neither throws.
    std::function<std::optional<catalog::Settings>()> recall = [] { return std::nullopt; };
    std::function<void(const catalog::Settings&)> remember = [](const catalog::Settings&) {};
};

class Store {
public:
    // This is called when the catalog is first needed, so that a read can do without one that cannot be
    // opened.
    using CatalogOpener = std::function<std::shared_ptr<catalog::Catalog>()>;
    using NodeOpener = std::function<std::shared_ptr<Node>(const catalog::NodeEntry&)>;

    // `identity` is the store's. `author` names the user in journals, and `holder` names the process in
    // leases. `scheduler` must outlive this and the tasks that it starts.
    Store(platform::Scheduler& scheduler, CatalogOpener open_catalog, NodeOpener open_node,
          std::string identity, std::string author, std::string holder, Timeouts timeouts,
          CatalogMemory memory);

    [[nodiscard]] platform::Scheduler& scheduler() const { return scheduler_; }
    [[nodiscard]] catalog::Catalog& catalog() { return *opened_catalog(); }
    [[nodiscard]] const std::string& identity() const { return identity_; }
    [[nodiscard]] const std::string& author() const { return author_; }
    [[nodiscard]] const Timeouts& timeouts() const { return timeouts_; }
    [[nodiscard]] const CatalogMemory& memory() const { return memory_; }
    // The last reading of the catalog failed, so `settings` are what the directory and the nodes remember.
    [[nodiscard]] bool is_without_catalog() const { return is_without_catalog_; }
    // Leases are renewed only while this counter rises, which `ask` sees to. Long work under a lease that
    // calls no node must raise it itself.
    [[nodiscard]] platform::Heartbeat& progress() const { return *progress_; }

    // The settings from the last reading of the catalog. If there has been none, this reads the catalog.
    const catalog::Settings& settings();
    // Takes in the settings of a reading, and returns its record.
    std::optional<Record> adopt(const catalog::Reading& reading);
    void adopt(catalog::Settings settings);
    // Reads a repository's record from the catalog.
    std::optional<Record> find(const std::string& name);
    // Every record by name, including the markers of repositories that are gone.
    std::map<std::string, Record> records();
    // Changes the settings under their lease, and then tells the nodes.
    void change_settings(const std::function<void(catalog::Settings&)>& change);
    std::unique_ptr<catalog::Lease> lease(const std::string& key);

    std::shared_ptr<Node> node(const std::string& name);
    // Opens a node that need not be in the settings.
    [[nodiscard]] std::shared_ptr<Node> open_node(const catalog::NodeEntry& entry) const {
        return open_node_(entry);
    }
    NodeNames node_names();
    // For commands that go through many repositories: a node that took long to fail is not asked again until
    // ten times as long has passed.
    void rest_failed_nodes() { rests_failed_nodes_ = true; }

    // Runs optional work with short timeouts: a node that makes no progress for the grace counts as down, and
    // is not asked again during the work.
    void hurry(const std::function<void()>& work);

    // Calls the nodes at once, each as `call(node, its_name)`. A call may outlast this one, so `call` must
    // own all that it uses. If it returns void, each answer is `Done`.
    template <typename Call, typename Result = std::invoke_result_t<Call, Node&, const std::string&>,
              typename Value = AnswerFor<Result>>
    Answers<Value> ask(const NodeNames& nodes, Call call, std::type_identity_t<Enough<Value>> enough = {}) {
        const auto counts = [&](const std::any& value) {
            return enough.counts(std::any_cast<const Value&>(value));
        };
        auto answer = [call = std::move(call)](Node& node, const std::string& name) -> std::any {
            if constexpr (std::is_void_v<Result>) {
                call(node, name);
                return Done();
            } else {
                return call(node, name);
            }
        };
        Answers<std::any> raw = ask_each(
            nodes, std::move(answer), {counts, enough.suffice, enough.is_read, enough.answers_worth_a_wait});
        Answers<Value> answers{{}, std::move(raw.failures)};
        for (auto& [name, value] : raw.values) {
            answers.values.emplace(name, std::any_cast<Value>(std::move(value)));
        }
        return answers;
    }

    // Calls one node as `call(node)`, with the same timeout as `ask`. Returns its answer or throws its
    // failure.
    template <typename Call>
    auto ask_one(const std::string& name, Call call) {
        auto answers =
            ask({name}, [call = std::move(call)](Node& node, const std::string&) { return call(node); });
        if (!answers.failures.empty()) {
            throw Error(answers.failures.at(name));
        }
        return std::move(answers.values.at(name));
    }

private:
    // Runs `read`. If the catalog is away, empty or damaged, this takes up the remembered settings before it
    // throws, and throws `catalog_moved` instead if the nodes know of a later catalog.
    template <typename Read>
    auto from_catalog(const Read& read);
    const std::shared_ptr<catalog::Catalog>& opened_catalog();
    void recall_settings();
    void use(catalog::Settings settings);

    Answers<std::any> ask_each(const NodeNames& nodes,
                               std::function<std::any(Node&, const std::string&)> call,
                               const Enough<std::any>& enough);

    platform::Scheduler& scheduler_;
    CatalogOpener open_catalog_;
    std::shared_ptr<catalog::Catalog> catalog_;
    NodeOpener open_node_;
    std::string identity_;
    std::string author_;
    std::string holder_;
    Timeouts timeouts_;
    CatalogMemory memory_;
    std::optional<catalog::Settings> settings_;
    bool is_without_catalog_ = false;
    std::map<std::string, std::shared_ptr<Node>> nodes_;
    // The nodes that have used up a grace. They get no other until they answer in time.
    std::set<std::string> slow_nodes_;
    bool rests_failed_nodes_ = false;
    // For `rest_failed_nodes`: until when each node is not asked, and the failure that stands for its answer.
    std::map<std::string, std::pair<platform::Duration, Error>> resting_nodes_;
    std::shared_ptr<platform::Heartbeat> progress_ = std::make_shared<platform::Heartbeat>();
};

// Throws `catalog_stale` while a record may be missing only because `recover` has not come to it.
void expect_all_records(const catalog::Settings& settings);

// Throws `repository_missing` if there is no record, or only the marker of a repository that is gone.
const Record& expect_repository(const std::string& name, const std::optional<Record>& record);

} // namespace maka::store
