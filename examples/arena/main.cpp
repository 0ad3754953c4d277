// A small game whose rules are all in scripts, which can be edited while it runs. This file is its main loop;
// world.hpp has what it declares to the scripts.
//
// Holding R rewinds it. With --frames, or with no display, the game plays itself, and --rewind then holds
// that key for some more frames. --debug opens a port for a debugger of Lua and Snake, and --profile says at
// the end where the scripts' time went.
#include <cinttypes>
#include <deque>
#include <optional>

#include "history.hpp"
#include "screen.hpp"
#include "world.hpp"

constexpr const char *USAGE =
    "usage: arena [--frames N] [--rewind N] [--picture FILE.bmp] [--scripts FOLDER] [--api FILE]\n"
    "             [--debug PORT] [--profile FILE.json]\n";
constexpr float DT = 1.0f / 60;
constexpr int FRAMES_PER_TIMING = 30;
constexpr int FRAMES_WITH_NO_DISPLAY = 1200;

struct CommandLine {
    /// How many frames to play unattended, or 0 to let someone play.
    int frames = 0;
    int rewinding_frames = 0;
    int debugger_port = 0;
    /// Where to save the last frame, the declarations for `plait check`, and a profile. Empty for nowhere.
    std::string picture, api, profile;
    std::string scripts = ARENA_SCRIPTS;
};

static std::optional<CommandLine> parse_options(int argc, char **argv) {
    CommandLine options;
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 == argc) return std::nullopt;
        const std::string flag = argv[i];
        const char *value = argv[i + 1];

        if (flag == "--frames")
            options.frames = std::atoi(value);
        else if (flag == "--rewind")
            options.rewinding_frames = std::atoi(value);
        else if (flag == "--picture")
            options.picture = value;
        else if (flag == "--scripts")
            options.scripts = value;
        else if (flag == "--api")
            options.api = value;
        else if (flag == "--debug")
            options.debugger_port = std::atoi(value);
        else if (flag == "--profile")
            options.profile = value;
        else
            return std::nullopt;
    }
    return options;
}

/// Counts the scripts' errors, and keeps the last few for the screen.
struct ErrorLog {
    static constexpr size_t MOST_SHOWN = 5;
    static constexpr int FRAMES_SHOWN = 600;

    struct Line {
        int frame;
        std::string text;
    };

    int total = 0;
    std::deque<Line> shown;

    void add(const plait::Error &error, int frame) {
        std::fprintf(stderr, "%s\n", error.text().c_str());
        total++;

        const std::string file = error.file.substr(error.file.find_last_of("/\\") + 1);
        const std::string text = file + ":" + std::to_string(error.line) + ": " + error.message;
        // Each instance of a broken script fails in the same way, and would crowd out the other errors.
        for (const Line &line : shown) {
            if (line.text == text) return;
        }
        shown.push_back({frame, text});
    }

    void drop_old_lines(int frame) {
        while (shown.size() > MOST_SHOWN)
            shown.pop_front();
        while (!shown.empty() && shown.front().frame < frame - FRAMES_SHOWN)
            shown.pop_front();
    }
};

/// The time that each language has taken in an average frame, since the last call.
static std::string take_timing(plait::Runtime &scripts) {
    double ms[3] = {};
    scripts.list_scripts([&](const plait_script_info &script) {
        ms[script.language] += script.nanoseconds / 1e6 / FRAMES_PER_TIMING;
    });
    // Turning statistics on starts their counts from zero.
    scripts.set_option(PLAIT_OPTION_STATISTICS, true);

    char line[100];
    std::snprintf(line, sizeof line, "C# %.3f ms   Lua %.3f ms   Snake %.3f ms", ms[PLAIT_LANGUAGE_CSHARP],
                  ms[PLAIT_LANGUAGE_LUA], ms[PLAIT_LANGUAGE_SNAKE]);
    return line;
}

/// Loads the scripts and attaches the rules, which spawn everything else.
static void start_game(World &world, const CommandLine &options, bool unattended) {
    if (!options.api.empty()) world.scripts.save_declarations(options.api);
    // The game that plays itself is the same one on every run.
    world.scripts.set_option(PLAIT_OPTION_DETERMINISTIC, unattended);
    world.scripts.set_option(PLAIT_OPTION_WATCH, true);

    const entt::entity rules = world.registry.create();
    world.scripts.load(options.scripts);
    world.scripts.attach(rules, "Rules");
}

static void open_debugger(plait::Runtime &scripts, Screen &screen, int port) {
    scripts.set_option(PLAIT_OPTION_DAP_PORT, port);
    // At a breakpoint the window still answers, and closing it lets the game go on to its end.
    scripts.on_stop([&screen] {
        screen.take_events();
        screen.show(0);
        return !screen.is_closed();
    });
}

static void report_profile(plait::Runtime &scripts, const std::string &file) {
    scripts.stop_profile();
    scripts.print_profile();
    scripts.save_profile(file);
    scripts.list_memory([](const plait_script_memory &script) {
        std::printf("%s holds %" PRIu64 " KB\n", script.name, script.bytes / 1024);
    });
}

static void draw(Screen &screen, World &world, const std::string &timing, const ErrorLog &errors) {
    constexpr plait_vec3 NIGHT = {0.06f, 0.07f, 0.11f};
    constexpr plait_vec3 WHITE = {1, 1, 1};
    constexpr plait_vec3 GREY = {0.6f, 0.7f, 0.8f};
    constexpr plait_vec3 RED = {1, 0.4f, 0.4f};

    screen.clear(NIGHT);
    for (auto [entity, body, sprite] : world.registry.view<Body, Sprite>().each())
        screen.disc(body.position, body.radius, sprite.color);

    screen.text(0, world.status, WHITE);
    screen.text(1, timing, GREY);
    int row = 3;
    for (const ErrorLog::Line &line : errors.shown) {
        screen.text(row, line.text, RED);
        // A long error runs on into the next row.
        row += 2;
    }
    screen.show(DT);
}

int main(int argc, char **argv) {
    const std::optional<CommandLine> options = parse_options(argc, argv);
    if (!options) {
        std::fputs(USAGE, stderr);
        return 2;
    }

    Screen screen(WIDTH, HEIGHT, options->frames == 0);
    const bool unattended = !screen.has_window();
    int frames = options->frames;
    if (frames == 0) frames = unattended ? FRAMES_WITH_NO_DISPLAY : INT32_MAX;
    // With nobody waiting, every task gets its turn in every frame.
    const uint32_t task_budget_us = unattended ? 1000000 : 4000;

    // These two are declared before the world, whose destructor runs scripts that may still fail.
    int frame = 0;
    ErrorLog errors;
    World world(unattended);
    world.scripts.on_error([&](const plait::Error &error) { errors.add(error, frame); });
    open_debugger(world.scripts, screen, options->debugger_port);
    start_game(world, *options, unattended);
    if (!options->profile.empty()) world.scripts.start_profile();

    History history;
    // A rewind takes this count back, unlike `frame`.
    int frames_played = 0;
    const int all_frames = unattended ? frames + options->rewinding_frames : frames;
    std::string timing;
    for (; frame < all_frames; frame++) {
        screen.take_events();
        if (screen.is_closed()) break;

        if (frame >= frames || SDL_GetKeyboardState(nullptr)[SDL_SCANCODE_R]) {
            history.rewind(world, frames_played);
        } else {
            if (frames_played % History::FRAMES_PER_MOMENT == 0) history.record(world, frames_played);
            world.update(DT, task_budget_us);
            frames_played++;
        }
        if (frame % FRAMES_PER_TIMING == 0) timing = take_timing(world.scripts);
        errors.drop_old_lines(frame);

        const bool is_last = frame + 1 == all_frames;
        if (!unattended || is_last) draw(screen, world, timing, errors);
    }

    std::printf("%d frames: %s, %d errors\n", frames_played, world.status.c_str(), errors.total);
    std::printf("checksum %016" PRIx64 "\n%s\n", world.scripts.checksum().value_or(0), timing.c_str());
    if (!options->profile.empty()) report_profile(world.scripts, options->profile);
    if (!options->picture.empty()) {
        const bool saved = screen.save(options->picture);
        if (!saved) return 1;
    }
    return unattended && errors.total > 0 ? 1 : 0;
}
