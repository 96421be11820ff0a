// Gives each member of a struct its name in JSON, once for both reading and writing. The names are string
// literals, so renaming a member changes neither a stored format nor the wire.
//
// Declare this beside the struct, in its namespace, and the struct converts to and from `Json`:
//
//     void list_fields(const wire::Fields<Token>& field) {
//         field("epoch", &Token::epoch);
//         field("counter", &Token::counter);
//     }
//
// Reading goes in the order of the list, throws `Json::exception` if a field is missing or has the wrong
// type, and ignores fields that are not listed.
#pragma once

#include "wire/document.h"

#include <type_traits>

namespace maka::wire {

// Where the formats hold an optional message, they spell "none" as the empty string.
inline std::optional<std::string> unless_empty(std::string text) {
    return text.empty() ? std::nullopt : std::optional(std::move(text));
}

template <typename Owner>
class Fields {
public:
    static void write(Json& json, const Owner& owner) {
        list_fields(Fields(&owner, &json, nullptr, nullptr));
    }
    static void read(const Json& json, Owner& owner) { list_fields(Fields(nullptr, nullptr, &json, &owner)); }

    template <typename Member>
    void operator()(const char* name, Member Owner::*member) const {
        if (being_read_ != nullptr) {
            input_->at(name).get_to(being_read_->*member);
        } else {
            (*output_)[name] = being_written_->*member;
        }
    }

    // For a member whose absence is written as "" instead of null.
    void empty_if_none(const char* name, std::optional<std::string> Owner::*member) const {
        if (being_read_ != nullptr) {
            being_read_->*member = unless_empty(input_->at(name).template get<std::string>());
        } else {
            (*output_)[name] = (being_written_->*member).value_or("");
        }
    }

    // The value with the fields read so far, for checking them. Null when writing.
    [[nodiscard]] Owner* being_read() const { return being_read_; }

private:
    Fields(const Owner* being_written, Json* output, const Json* input, Owner* being_read)
        : being_written_(being_written), output_(output), input_(input), being_read_(being_read) {}

    const Owner* being_written_;
    Json* output_;
    const Json* input_;
    Owner* being_read_;
};

template <typename Type>
concept HasFields = std::is_class_v<Type> && requires(const Fields<Type>& field) {
    list_fields(field);
};

} // namespace maka::wire

template <maka::wire::HasFields Type>
struct nlohmann::adl_serializer<Type, void> {
    static void to_json(json& written, const Type& value) { maka::wire::Fields<Type>::write(written, value); }
    static void from_json(const json& written, Type& value) {
        maka::wire::Fields<Type>::read(written, value);
    }
};
