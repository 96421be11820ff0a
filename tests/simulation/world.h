// What the fakes of one run share: the faults that may strike at each step, and the truth to check against.
#pragma once

#include "fibers.h"
#include "platform/base/error.h"
#include "platform/base/text.h"

#include <map>
#include <optional>
#include <set>

namespace maka::simulation {

// Each fault strikes once in so many steps or messages; zero means never.
struct Odds {
    std::uint64_t crash = 0;
    std::uint64_t pause = 0;
    std::uint64_t bad_message = 0;
    std::uint64_t accident = 0;
};

// How often each kind of event has come up, over all runs.
using Tally = std::map<std::string, std::uint64_t, std::less<>>;

class World {
public:
    World(std::uint64_t seed, bool is_traced, Tally& tally)
        : fibers(seed), is_traced_(is_traced), tally_(tally) {}

    bool strikes(std::uint64_t one_in) { return truces == 0 && fibers.one_in(one_in); }
    // Lets time pass and faults strike. Throws `fault` if the process is dead.
    void step(Fault fault);
    // A request and its reply. If `is_remote`, another process serves it, and either message may be lost or
    // late; `serve` must then own all that it uses.
    void exchange(const std::string& server, bool is_remote, Fault fault, std::function<void()> serve);
    // An `exchange` that returns what `serve` does.
    template <typename Serve>
    auto call(const std::string& server, bool is_remote, Fault fault, Serve serve) {
        const auto result = std::make_shared<decltype(serve())>();
        exchange(server, is_remote, fault, [result, serve = std::move(serve)] { *result = serve(); });
        return std::move(*result);
    }

    // Runs `work` in a new process, and waits for it.
    void as_process(std::string name, const std::function<void()>& work);
    void kill_all();
    // Stops the running process for a long while.
    void pause();
    // Call it just after a decision, the worst moment for an earlier holder to wake. It may wake all that are
    // paused, and give them a head start.
    void tempt_sleepers();

    template <typename... Parts>
    void trace(const Parts&... parts) {
        if (is_traced_) {
            print(concat(parts...));
        }
    }
    [[nodiscard]] bool is_traced() const { return is_traced_; }
    // Counts an event in the tally, and traces it.
    void note(std::string_view event, std::string_view subject = {});
    // Reports a broken promise. The first is the run's result.
    void violate(const std::string& problem);

    Fibers fibers;
    Odds odds;
    // No fault strikes while this is above zero.
    int truces = 0;
    // Strikes a disk or the catalog. It may not wait.
    std::function<void()> accident;
    std::optional<std::string> violation;

    // Transactions: each one's predecessor, those that a catalog has decided, and the record's.
    std::map<std::string, std::string> predecessors;
    std::set<std::string> decided;
    std::string latest;
    // The transactions that a replica was restored to.
    std::set<std::string> restored;

private:
    void print(const std::string& line);
    Duration long_delay();

    bool is_traced_;
    Tally& tally_;
    std::uint64_t steps_ = 0;
    std::vector<std::shared_ptr<Process>> processes_;
};

} // namespace maka::simulation
