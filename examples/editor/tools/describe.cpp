#include "describe.hpp"

#include <iomanip>
#include <sstream>

static void write(std::ostream &out, plait_value value) {
    switch (plait_type_of(value)) {
    case PLAIT_NIL:
        out << "nil";
        break;
    case PLAIT_BOOL:
        out << std::boolalpha << plait_as_bool(value);
        break;
    case PLAIT_INT:
        out << plait_as_int(value);
        break;
    case PLAIT_FLOAT:
        out << plait_as_float(value);
        break;
    case PLAIT_STRING:
        out << std::quoted(std::string(plait_as_string(value), plait_length(value)));
        break;
    case PLAIT_ENTITY:
        out << "entity " << plait_as_entity(value);
        break;
    case PLAIT_VEC2:
        out << "(" << plait_as_vector2(value).x << ", " << plait_as_vector2(value).y << ")";
        break;
    case PLAIT_LIST:
        out << "[";
        for (size_t i = 0; i < plait_length(value); i++)
            out << (i > 0 ? ", " : "") << describe(plait_as_list(value)[i]);
        out << "]";
        break;
    case PLAIT_MAP:
        out << "{";
        for (size_t i = 0; i < plait_length(value); i++) {
            const plait_entry &entry = plait_as_map(value)[i];
            out << (i > 0 ? ", " : "") << describe(entry.key) << ": " << describe(entry.value);
        }
        out << "}";
        break;
    case PLAIT_STRUCT:
        out << "a struct";
        break;
    case PLAIT_OBJECT:
        out << (plait_as_object(value) ? "an object" : "a destroyed object");
        break;
    default:
        out << "a value of type " << plait_type_of(value);
    }
}

std::string describe(plait_value value) {
    std::ostringstream text;
    write(text, value);
    return text.str();
}
