// The calls that a catalog takes over the wire, from ssh or in `maka-etcd`. catalog/model/catalog.h says what
// each does.
#pragma once

#include "catalog/model/catalog.h"
#include "wire/call.h"
#include "wire/fields.h"

namespace maka::catalog {

void list_fields(const wire::Fields<Reading>& field);
void list_fields(const wire::Fields<LeaseGrant>& field);

namespace calls {

using wire::Call;
using wire::Need;
using wire::Send;
using wire::Wait;
using Entries = std::map<std::string, std::string>;
// The count of a `platform::Duration`.
using Microseconds = std::int64_t;

// Every request has this field. It holds the catalog's directory, which `maka-etcd` ignores.
constexpr const char* place_field = "catalog";

// A call whose first arguments are the parts of a `Claim`.
template <typename Result, typename... More, typename... Names>
constexpr auto about_claim(wire::CallTerms terms, Names... more) {
    return Call<Result(std::string, std::string, Microseconds, More...)>(terms, "key", "holder", "lifetime",
                                                                         more...);
}

inline constexpr Call<Reading(std::string)>
    read({"read", Need::anything, Wait::while_progressing, Send::at_once}, "key");
inline constexpr Call<Entries(std::string)> list({"list", Need::read}, "key");
inline constexpr Call<Entries()> holders({"holders", Need::anything});
inline constexpr Call<void()> confirm_durable({"confirm", Need::anything});
// A wait for a lease has its own end.
inline constexpr auto acquire = about_claim<std::optional<LeaseGrant>, Microseconds>(
    {"acquire", Need::some_write, Wait::open_ended}, "wait");
inline constexpr auto renew = about_claim<bool>({"renew", Need::some_write});
inline constexpr auto release = about_claim<void>({"release", Need::some_write});
inline constexpr auto commit =
    about_claim<bool, Value, Value>({"commit", Need::some_write}, "expected", "next");
// Only `git maka serve` answers this one, with `create_embedded`.
inline constexpr Call<void()> create({"create", Need::no_limits});

// A call that is not listed here needs a key with no limits.
inline constexpr std::array all = {read.terms,    list.terms,  holders.terms, confirm_durable.terms,
                                   acquire.terms, renew.terms, release.terms, commit.terms,
                                   create.terms};

} // namespace calls
} // namespace maka::catalog
