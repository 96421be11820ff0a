#include "receive/result.h"

namespace maka::receive {
namespace {

const char* words_for(Outcome outcome) {
    switch (outcome) {
    case Outcome::moved:
        return "fetch first";
    case Outcome::funny_name:
        return "funny refname";
    case Outcome::name_conflict:
        return "refname conflict";
    case Outcome::not_a_commit:
        return "failed to update ref";
    case Outcome::shallow_update:
        return "shallow update not allowed";
    case Outcome::non_fast_forward:
        return "non-fast-forward";
    case Outcome::deletion_prohibited:
        return "deletion prohibited";
    case Outcome::deletion_of_head:
        return "deletion of the current branch prohibited";
    case Outcome::bad_objects:
        return "unpacker error";
    default:
        return "";
    }
}

} // namespace

RefResult RefResult::of(Outcome outcome) {
    return {outcome, words_for(outcome)};
}

RefResult RefResult::refused_by(admission::Refusal refusal) {
    return {Outcome::refused, std::string(name_of(refusal.reason)), std::move(refusal)};
}

RefResult RefResult::failed_with(std::string_view fault) {
    return {Outcome::failed, std::string(fault)};
}

} // namespace maka::receive
