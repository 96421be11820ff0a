// What the new values of refs name. A replica keeps each tag with the object at the end of its chain.
#pragma once

#include "receive/update.h"
#include "store/model/ref_table.h"

namespace maka::store {

struct Tip {
    Target target;
    bool is_commit = false;
};
// What kind of object each id names. Throws `missing_object`.
std::vector<Tip> describe_tips(git::OpenRepository& source, const std::vector<git::ObjectId>& ids);

// Fills in each update's `names_commit` and `peeled`, by `describe_tips`.
void describe_new_tips(git::OpenRepository& source, std::vector<receive::Update>& updates);

} // namespace maka::store
