// Writes the text that declares a function to the C API. Include plait.hpp instead.
#ifndef PLAIT_DECLARATION_HPP
#define PLAIT_DECLARATION_HPP

#include <string_view>

#include "state.hpp"

namespace plait {
namespace detail {

inline std::string join(const std::vector<std::string> &parts) {
    std::string all;
    for (const std::string &part : parts) {
        if (!all.empty()) all += ", ";
        all += part;
    }
    return all;
}

/// Splits `a, b = vec2(0, 1), c = "x, y"` at the commas that are outside brackets and quotes.
inline std::vector<std::string> split_parameters(std::string_view list) {
    std::vector<std::string> parts(1);
    int depth = 0;
    bool is_quoted = false;
    bool is_escaped = false;
    for (const char letter : list) {
        const bool is_separator = letter == ',' && !is_quoted && depth == 0;
        const bool is_leading_space = letter == ' ' && parts.back().empty();
        if (is_separator)
            parts.emplace_back();
        else if (!is_leading_space)
            parts.back() += letter;

        if (letter == '(' && !is_quoted) depth++;
        if (letter == ')' && !is_quoted) depth--;
        if (letter == '"' && !is_escaped) is_quoted = !is_quoted;
        is_escaped = letter == '\\' && !is_escaped;
    }

    if (parts.size() == 1 && parts[0].empty()) parts.clear();
    return parts;
}

/// Whether these parameters begin with what the members of `owner` get first. A modifier may come before its
/// name.
inline bool takes_receiver(const RuntimeState &state, const std::string &owner,
                           const std::vector<std::string> &types) {
    const size_t space = owner.rfind(' ');
    const std::string name = space == owner.npos ? owner : owner.substr(space + 1);
    if (types.empty()) return false;
    return state.class_bases.count(name) ? state.is_a(name, types[0]) : types[0] == "entity";
}

/// Puts the types into `Name` or `Name(a, b = 1)`. A method's first parameter, its entity or its object, is
/// not written.
inline Result<std::string> declare_function(const RuntimeState &state, std::string_view given,
                                            std::vector<std::string> types, const std::string &results) {
    const auto refuse = [&](const std::string &cause) {
        return state.make_error(PLAIT_ERR_ARGUMENT, "cannot bind \"" + std::string(given) + "\": " + cause);
    };
    const size_t open = given.find('(');
    const size_t close = given.rfind(')');
    const std::string name(given.substr(0, open));

    const bool is_method = name.find(':') != name.npos;
    if (is_method) {
        if (!takes_receiver(state, name.substr(0, name.find(':')), types))
            return refuse("a method's first parameter must be its entity or its object");
        types.erase(types.begin());
    }

    std::vector<std::string> names;
    if (open == given.npos) {
        for (size_t i = 0; i < types.size(); i++)
            names.push_back("arg" + std::to_string(i + 1));
    } else if (close == given.size() - 1) {
        names = split_parameters(given.substr(open + 1, close - open - 1));
    } else {
        return refuse("write only names and defaults, as in \"Add(a, b = 1)\"; the types come from C++");
    }
    if (names.size() != types.size()) {
        return refuse("it names " + std::to_string(names.size()) + " parameters, but the function has " +
                      std::to_string(types.size()));
    }

    std::vector<std::string> parameters;
    for (size_t i = 0; i < names.size(); i++)
        parameters.push_back(types[i] + " " + names[i]);
    return name + "(" + join(parameters) + ") -> " + results;
}

} // namespace detail
} // namespace plait

#endif
