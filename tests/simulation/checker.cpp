// A depth-first search for an order that remembers where it has been (Wing and Gong's, with Lowe's cache).
#include "checker.h"

#include <algorithm>
#include <limits>
#include <random>
#include <set>
#include <stdexcept>
#include <unordered_set>
#include <utility>

namespace maka::simulation {
namespace {

using Time = std::int64_t;
using Index = std::size_t;
constexpr Time never = std::numeric_limits<Time>::max();
constexpr std::size_t most_positions = 20'000'000;

// That one ref has one value, or none.
struct Fact {
    Index ref;
    std::string text;
    std::uint64_t hash;
    // Among the steps still to do: how many must find it true, and how many may make it so.
    int needs = 0;
    int makers = 0;
    Time first_rejection = never;
};

struct Step {
    const Operation* source;
    Outcome outcome;
    Time start;
    Time end;
    std::uint64_t hash;
    // Facts: for a read, one for each ref.
    std::vector<Index> before = {};
    // Empty unless it may take effect.
    std::vector<Index> after = {};

    [[nodiscard]] bool needs_its_facts() const { return outcome == Outcome::read || outcome == Outcome::ok; }
    [[nodiscard]] bool changes(Index place) const { return !after.empty() && before[place] != after[place]; }
};

class Search {
public:
    explicit Search(const History& history) {
        for (const Operation& operation : history) {
            for (const RefChange& change : operation.changes) {
                add_ref(change.ref);
            }
            for (const auto& [ref, value] : operation.refs) {
                add_ref(ref);
            }
        }
        for (const Operation& operation : history) {
            add_step(operation);
        }
        confirm_unknown_steps();
        narrow_unknown_steps();
        std::ranges::stable_sort(steps_, {}, &Step::start);
        for (Index step = 0; step < steps_.size(); ++step) {
            to_do(step).insert(step);
            count(steps_[step], 1);
        }
    }

    std::optional<std::string> run() {
        struct Branch {
            std::size_t depth;
            std::vector<Index> choices;
        };
        std::vector<Branch> branches;
        std::unordered_set<std::uint64_t> visited;
        std::size_t least_left = known_.size() + 1;
        std::string obstacle;
        for (take_safe_steps(); !known_.empty(); take_safe_steps()) {
            if (visited.insert(position_).second) {
                branches.push_back({done_.size(), choices()});
                if (branches.back().choices.empty() && known_.size() < least_left) {
                    least_left = known_.size();
                    obstacle = explain();
                }
            }
            while (!branches.empty() && branches.back().choices.empty()) {
                branches.pop_back();
            }
            if (branches.empty()) {
                return obstacle.empty() ? explain() : obstacle;
            }
            if (visited.size() > most_positions) {
                throw std::runtime_error("the history allows too many orders to check");
            }
            while (done_.size() > branches.back().depth) {
                undo();
            }
            take(branches.back().choices.back());
            branches.back().choices.pop_back();
        }
        return std::nullopt;
    }

private:
    void add_ref(const std::string& name) {
        if (refs_.emplace(name, refs_.size()).second) {
            current_.push_back(facts_.size());
            facts_.push_back({facts_.size(), name + " none", random_()});
        }
    }

    // The first facts say that each ref is absent.
    Index fact(const std::string& name, const std::optional<std::string>& value) {
        const Index ref = refs_.at(name);
        if (!value) {
            return ref;
        }
        const auto [known, is_new] = values_.try_emplace({ref, *value}, facts_.size());
        if (is_new) {
            facts_.push_back({ref, name + " " + *value, random_()});
        }
        return known->second;
    }

    void add_step(const Operation& operation) {
        const Outcome outcome = operation.outcome;
        Step step{&operation, outcome, operation.start, outcome == Outcome::unknown ? never : operation.end,
                  random_()};
        if (outcome == Outcome::read) {
            step.before = current_;
            for (const auto& [ref, value] : operation.refs) {
                step.before[refs_.at(ref)] = fact(ref, value);
            }
        }
        for (const auto& [ref, from, to] : operation.changes) {
            const Index before = step.before.emplace_back(fact(ref, from));
            if (outcome == Outcome::rejected) {
                facts_[before].first_rejection = std::min(facts_[before].first_rejection, step.start);
            } else {
                step.after.push_back(fact(ref, to));
                has_idle_change_ = has_idle_change_ || from == to;
            }
        }
        if (outcome != Outcome::failed) {
            steps_.push_back(std::move(step));
        }
    }

    // By fact; null stands for the empty repository.
    std::vector<std::vector<Step*>> find_makers() {
        std::vector<std::vector<Step*>> makers(refs_.size(), {nullptr});
        makers.resize(facts_.size());
        for (Step& step : steps_) {
            for (Index place = 0; place < step.after.size(); ++place) {
                if (step.changes(place)) {
                    makers[step.after[place]].push_back(&step);
                }
            }
        }
        return makers;
    }

    // The only push that brings a value has taken effect by the time that anyone has seen the value.
    void confirm_unknown_steps() {
        const auto makers = find_makers();
        std::vector<const Step*> witnesses;
        for (const Step& step : steps_) {
            if (step.needs_its_facts()) {
                witnesses.push_back(&step);
            }
        }
        std::ranges::sort(witnesses, std::greater(), &Step::end);
        while (!witnesses.empty()) {
            const Step& witness = *witnesses.back();
            witnesses.pop_back();
            for (const Index seen : witness.before) {
                Step* maker = makers[seen].size() == 1 ? makers[seen].front() : nullptr;
                if (maker != nullptr && maker->outcome == Outcome::unknown) {
                    maker->outcome = Outcome::ok;
                    maker->end = std::max(maker->start, witness.end);
                    witnesses.push_back(maker);
                }
            }
        }
    }

    // An unknown push has lost if another took its old value for good. If nobody ever starts from its new
    // value, it can only come after all that look at that ref.
    void narrow_unknown_steps() {
        const auto makers = find_makers();
        std::vector<bool> is_taken(facts_.size());
        std::vector<bool> is_expected(facts_.size());
        std::vector<Time> last_look(refs_.size(), std::numeric_limits<Time>::min());
        for (const Step& step : steps_) {
            for (Index place = 0; place < step.before.size() && step.outcome != Outcome::rejected; ++place) {
                const Index before = step.before[place];
                is_expected[before] = true;
                if (step.needs_its_facts()) {
                    last_look[facts_[before].ref] = std::max(last_look[facts_[before].ref], step.start);
                    is_taken[before] =
                        is_taken[before] || (step.changes(place) && makers[before].size() == 1);
                }
            }
        }
        for (Step& step : steps_) {
            for (Index place = 0; place < step.after.size() && step.outcome == Outcome::unknown; ++place) {
                if (step.changes(place) && is_taken[step.before[place]]) {
                    step.outcome = Outcome::failed;
                } else if (!is_expected[step.after[place]]) {
                    step.start = std::max(step.start, last_look[facts_[step.after[place]].ref]);
                }
            }
        }
        std::erase_if(steps_, [](const Step& step) { return step.outcome == Outcome::failed; });
    }

    std::set<Index>& to_do(Index step) {
        return steps_[step].outcome == Outcome::unknown ? unknown_ : known_;
    }

    void count(const Step& step, int sign) {
        for (Index place = 0; place < step.before.size(); ++place) {
            facts_[step.before[place]].needs += step.needs_its_facts() ? sign : 0;
            if (step.changes(place)) {
                facts_[step.after[place]].makers += sign;
            }
        }
    }

    void move(const Step& step, const std::vector<Index>& to) {
        position_ ^= step.hash;
        for (Index place = 0; place < step.after.size(); ++place) {
            Index& current = current_[facts_[to[place]].ref];
            position_ ^= facts_[current].hash ^ facts_[to[place]].hash;
            current = to[place];
        }
    }

    void take(Index step) {
        done_.push_back(step);
        to_do(step).erase(step);
        count(steps_[step], -1);
        move(steps_[step], steps_[step].after);
    }

    void undo() {
        const Index step = done_.back();
        done_.pop_back();
        to_do(step).insert(step);
        count(steps_[step], 1);
        move(steps_[step], steps_[step].before);
    }

    // The known steps that nothing has to precede, and the moment by which one of them must be done.
    [[nodiscard]] std::pair<std::vector<Index>, Time> due() const {
        std::vector<Index> steps;
        Time horizon = never;
        for (auto step = known_.begin(); step != known_.end() && steps_[*step].start <= horizon; ++step) {
            steps.push_back(*step);
            horizon = std::min(horizon, steps_[*step].end);
        }
        return {std::move(steps), horizon};
    }

    [[nodiscard]] std::optional<Index> first_untrue(const Step& step) const {
        const auto found = std::ranges::find_if(
            step.before, [&](Index expected) { return current_[facts_[expected].ref] != expected; });
        return found == step.before.end() ? std::nullopt : std::optional(*found);
    }

    // A fact that the step would end for good, though another still needs it.
    [[nodiscard]] std::optional<Index> first_still_needed(const Step& step) const {
        for (Index place = 0; place < step.after.size(); ++place) {
            const Fact& ended = facts_[step.before[place]];
            if (step.changes(place) && ended.makers == 0 && ended.needs > (step.needs_its_facts() ? 1 : 0)) {
                return step.before[place];
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] bool is_possible(const Step& step) const {
        return first_untrue(step).has_value() == (step.outcome == Outcome::rejected) &&
               !first_still_needed(step);
    }

    // If any order works from here, one that starts with this step does.
    [[nodiscard]] bool is_safe(const Step& step) const {
        for (Index place = 0; place < step.after.size(); ++place) {
            if (has_idle_change_ || facts_[step.before[place]].makers > 0 ||
                facts_[step.after[place]].first_rejection <= step.end) {
                return false;
            }
        }
        return true;
    }

    void take_safe_steps() {
        for (std::size_t left = 0; std::exchange(left, known_.size()) != known_.size();) {
            for (const Index step : due().first) {
                if (is_safe(steps_[step]) && is_possible(steps_[step])) {
                    take(step);
                }
            }
        }
    }

    // The likeliest last. An unknown push can wait unless it bears, perhaps through others, on a due step.
    [[nodiscard]] std::vector<Index> choices() const {
        auto [steps, horizon] = due();
        std::ranges::sort(steps, {}, [&](Index step) { return steps_[step].end; });
        std::set<Index> refs;
        const auto add_refs_of = [&](const Step& step) {
            for (const Index before : step.before) {
                refs.insert(facts_[before].ref);
            }
        };
        for (const Index step : steps) {
            if (steps_[step].outcome != Outcome::read) {
                add_refs_of(steps_[step]);
            } else if (const auto untrue = first_untrue(steps_[step])) {
                refs.insert(facts_[*untrue].ref);
            }
        }
        std::set<Index> unknown;
        for (std::size_t size = 0; std::exchange(size, refs.size()) != refs.size();) {
            for (auto step = unknown_.begin(); step != unknown_.end() && steps_[*step].start <= horizon;
                 ++step) {
                if (std::ranges::any_of(steps_[*step].before,
                                        [&](Index before) { return refs.contains(facts_[before].ref); })) {
                    unknown.insert(*step);
                    add_refs_of(steps_[*step]);
                }
            }
        }
        steps.insert(steps.end(), unknown.rbegin(), unknown.rend());
        std::erase_if(steps, [&](Index step) { return !is_possible(steps_[step]); });
        std::ranges::reverse(steps);
        return steps;
    }

    [[nodiscard]] std::string explain() const {
        std::string text = "no order fits; after " + std::to_string(done_.size()) +
                           " operations, one of these has to come next, and none can:";
        for (const Index index : due().first) {
            const Step& step = steps_[index];
            text += "\n  " + describe(*step.source) + "\n    ";
            if (const auto untrue = first_untrue(step)) {
                text += "it needs " + facts_[*untrue].text + ", but finds " +
                        facts_[current_[facts_[*untrue].ref]].text;
            } else if (const auto needed = first_still_needed(step)) {
                const auto other = std::find_if(known_.rbegin(), known_.rend(), [&](Index later) {
                    return later != index && steps_[later].needs_its_facts() &&
                           std::ranges::count(steps_[later].before, *needed) > 0;
                });
                text += facts_[*needed].text + " is still needed by " + describe(*steps_[*other].source);
            } else {
                text += "every ref has the value that it expects";
            }
        }
        return text;
    }

    std::mt19937_64 random_;
    std::map<std::string, Index> refs_;
    std::map<std::pair<Index, std::string>, Index> values_;
    std::vector<Fact> facts_;
    // By start, once the search begins.
    std::vector<Step> steps_;
    bool has_idle_change_ = false;

    // By ref.
    std::vector<Index> current_;
    std::set<Index> known_;
    std::set<Index> unknown_;
    std::vector<Index> done_;
    // A hash of `current_` and of which steps are done. A collision could only hide an order that fits.
    std::uint64_t position_ = 0;
};

} // namespace

std::optional<std::string> find_violation(const History& history) {
    return Search(history).run();
}

} // namespace maka::simulation
