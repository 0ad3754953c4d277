// Shows the scripts' output and errors, and runs what the user types on the selected instance.
#pragma once

#include <deque>
#include <plait.hpp>

class Console {
public:
    /// The console must outlive the runtime, whose last scripts may still print.
    void listen_to(plait::Runtime &scripts);

    void print(std::string text);
    /// `code` is in the script's own language.
    void run(plait::Runtime &scripts, plait::Entity entity, const std::string &script,
             const std::string &code);
    /// With no `script`, there is no prompt.
    void draw(plait::Runtime &scripts, plait::Entity entity, const std::string &script);

    /// Mistakes in what the user has typed do not count.
    int error_count() const {
        return error_count_;
    }

private:
    struct Line {
        std::string text;
        bool is_error;
    };

    void add(Line line);

    std::deque<Line> lines_;
    std::string typed_;
    int error_count_ = 0;
    bool has_news_ = false;
};
