// Declares a call once for both ends of a connection, so that they cannot disagree about its name, the names
// and types of its arguments, or its result.
//
//     constexpr Call<Reply(Token)> fence({"fence", Need::no_limits}, "token");
//
//     Reply reply = fence(token).send(connection);                                   // The client.
//     router.on(fence, [&](auto token) { return node.fence(name, token.read()); });  // The server.
#pragma once

#include "wire/connection.h"
#include "wire/envelope.h"
#include "wire/service.h"

#include <array>
#include <utility>

namespace maka::wire {

// A call with its arguments, ready to be sent.
template <typename Result>
struct Request {
    // A call with no result is answered with null.
    using Answer = std::conditional_t<std::is_void_v<Result>, Json, Result>;

    // Sends what follows the request, and receives what follows the result.
    struct Attachments {
        std::function<void(Wire&)> send = nullptr;
        std::function<void(Wire&, const Answer&)> receive = nullptr;
    };

    CallTerms terms;
    Json fields;

    // Fails as `Connection::call` does.
    Result send(Connection& connection, const Attachments& attachments = {}) && {
        Answer answer{};
        const auto receive = [&](Wire& wire, const Json& result) {
            answer = result.get<Answer>();
            if (attachments.receive) {
                attachments.receive(wire, answer);
            }
        };
        connection.call(terms, std::move(fields), {attachments.send, receive});
        if constexpr (!std::is_void_v<Result>) {
            return answer;
        }
    }
};

template <typename Signature>
struct Call;

template <typename Result, typename... Arguments>
struct Call<Result(Arguments...)> {
    template <typename Argument>
    using NameOf = const char*;

    constexpr explicit Call(CallTerms call_terms, NameOf<Arguments>... argument_names)
        : terms(call_terms), names{argument_names...} {}

    Request<Result> operator()(const Arguments&... arguments) const {
        Request<Result> request{terms, Json::object()};
        [[maybe_unused]] std::size_t index = 0;
        ((request.fields[names.at(index++)] = arguments), ...);
        return request;
    }

    CallTerms terms;
    std::array<const char*, sizeof...(Arguments)> names;
};

// An argument as the server receives it. It is decoded only when it is read, so a handler can refuse a call
// before it looks at the rest.
template <typename Value>
class Argument {
public:
    Argument(const Json& request, const char* name) : request_(&request), name_(name) {}

    [[nodiscard]] Value read() const { return request_->at(name_).template get<Value>(); }

private:
    const Json* request_;
    const char* name_;
};

// Finds the handler of one request. Offer it every call, and then take the job, which refers to the request.
class Router {
public:
    explicit Router(const Json& request) : request_(request), name_(request.at(call_field)) {}

    [[nodiscard]] const std::string& name() const { return name_; }

    // Calls `look(arguments...)` at once if the request is for `call`.
    template <typename Result, typename... Arguments, typename Look>
    void peek(const Call<Result(Arguments...)>& call, const Look& look) const {
        if (name_ == call.terms.name) {
            [&]<std::size_t... Index>(std::index_sequence<Index...>) {
                look(Argument<Arguments>(request_, std::get<Index>(call.names))...);
            }
            (std::index_sequence_for<Arguments...>());
        }
    }

    // The job will be `answer(arguments...)`, which returns the call's result.
    template <typename Result, typename... Arguments, typename Answer>
    void on(const Call<Result(Arguments...)>& call, const Answer& answer) {
        on_arrival(call, [&](Job&, Argument<Arguments>... arguments) {
            return [answer, arguments...] { return answer(arguments...); };
        });
    }

    // For a call that uses the wire. `begin(job, arguments...)` runs at once, may adjust the job, and returns
    // the work that gives the call's result.
    template <typename Result, typename... Arguments, typename Begin>
    void on_arrival(const Call<Result(Arguments...)>& call, const Begin& begin) {
        peek(call, [&](Argument<Arguments>... arguments) {
            Job job{nullptr, call.terms.wait};
            const auto work = begin(job, arguments...);
            static_assert(std::is_same_v<decltype(work()), Result>,
                          "the call is declared with another result");
            job.work = [work] {
                if constexpr (std::is_void_v<Result>) {
                    work();
                    return Json();
                } else {
                    return Json(work());
                }
            };
            job_ = std::move(job);
        });
    }

    // Nothing if the request is for none of the calls that were offered.
    std::optional<Job> take_job() { return std::exchange(job_, std::nullopt); }

private:
    const Json& request_;
    std::string name_;
    std::optional<Job> job_;
};

} // namespace maka::wire
