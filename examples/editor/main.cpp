// A small platformer in a small editor. engine/ is the game's engine, tools/ is the editor, and project/ is
// what a designer makes: scripts, which can be edited while it runs, textures and prefabs.
//
// With --frames, or with no display, the game plays itself. Each --press presses a button of the toolbar
// before that frame. After the last frame, each --run selects the first entity that has the script, shows it
// in the inspector, and types the code into the console.
#include <chrono>

#include "tools/editor.hpp"

constexpr const char *USAGE =
    "usage: editor [--frames N] [--picture FILE.bmp] [--project FOLDER] [--api FILE]\n"
    "              [--save FILE] [--press FRAME:BUTTON]... [--run SCRIPT:CODE]...\n";
constexpr float FRAME_SECONDS = 1.0f / 60;
constexpr int FRAMES_WITH_NO_DISPLAY = 1200;

struct CommandLine {
    /// How many frames to play unattended, or 0 to let someone play.
    int frames = 0;
    /// Where to save the last frame, and the declarations for `plait check`. Empty for nowhere.
    std::string picture, api;
    std::string project = EDITOR_PROJECT;
    std::string save_file = "editor.save";
    /// By frame.
    std::multimap<int, std::string> presses;
    /// Each is a script's name and some code.
    std::vector<std::pair<std::string, std::string>> commands;
};

static std::optional<CommandLine> parse_options(int argc, char **argv) {
    if (argc % 2 == 0) return std::nullopt;
    CommandLine options;
    for (int i = 1; i < argc; i += 2) {
        const std::string flag = argv[i], value = argv[i + 1];
        const size_t colon = value.find(':');
        if (flag == "--frames")
            options.frames = std::atoi(value.c_str());
        else if (flag == "--picture")
            options.picture = value;
        else if (flag == "--project")
            options.project = value;
        else if (flag == "--api")
            options.api = value;
        else if (flag == "--save")
            options.save_file = value;
        else if (flag == "--press" && colon != std::string::npos)
            options.presses.emplace(std::atoi(value.c_str()), value.substr(colon + 1));
        else if (flag == "--run" && colon != std::string::npos)
            options.commands.emplace_back(value.substr(0, colon), value.substr(colon + 1));
        else
            return std::nullopt;
    }
    return options;
}

static void play_until_closed(Scene &scene, Screen &screen, Editor &editor) {
    using Clock = std::chrono::steady_clock;
    constexpr auto SPARE_UNTIL = std::chrono::milliseconds(8);

    Clock::time_point start = Clock::now();
    float dt = FRAME_SECONDS;
    while (screen.begin_frame(dt)) {
        editor.advance(dt);
        editor.draw();

        // The collectors get what is left of the first half of the frame.
        const auto spare =
            std::chrono::duration_cast<std::chrono::microseconds>(start + SPARE_UNTIL - Clock::now());
        if (spare.count() > 0) scene.scripts.collect(static_cast<uint32_t>(spare.count()));
        screen.end_frame();

        const Clock::time_point now = Clock::now();
        dt = std::chrono::duration<float>(now - std::exchange(start, now)).count();
    }
}

/// Runs frames that take no time, in which the level spawns everything else and that gets its textures.
static void build_level(Scene &scene, Console &console) {
    constexpr int FRAMES = 4;
    if (const auto level = scene.spawn("Level", {0, 0}); !level) console.print(level.error().text());
    for (int frame = 0; frame < FRAMES; frame++) {
        scene.scripts.update(0, UINT32_MAX);
        scene.assets.wait_until_idle();
    }
    scene.scripts.run_phase("OnLateUpdate");
}

static bool play_unattended(Scene &scene, Screen &screen, Editor &editor, const CommandLine &options) {
    const int frames = options.frames > 0 ? options.frames : FRAMES_WITH_NO_DISPLAY;
    for (int frame = 0; frame < frames; frame++) {
        for (auto [press, end] = options.presses.equal_range(frame); press != end; ++press) {
            if (editor.press(press->second)) continue;
            std::fprintf(stderr, "the toolbar has no button %s\n", press->second.c_str());
            return false;
        }
        screen.begin_frame(FRAME_SECONDS);
        editor.advance(FRAME_SECONDS);
        editor.draw();
        screen.end_frame();
        // Frames take no time here, so without this the textures would come in a different one in each run.
        scene.assets.wait_until_idle();
    }
    return true;
}

static bool run_commands(Screen &screen, Editor &editor, const CommandLine &options) {
    for (const auto &[script, code] : options.commands) {
        if (!editor.select(script)) {
            std::fprintf(stderr, "no entity has the script %s\n", script.c_str());
            return false;
        }
        editor.run(code);
        screen.begin_frame(FRAME_SECONDS);
        editor.draw();
        screen.end_frame();
        std::printf("the inspector shows %d values of %s\n", editor.inspected_count(), script.c_str());
    }
    return true;
}

int main(int argc, char **argv) {
    const std::optional<CommandLine> options = parse_options(argc, argv);
    if (!options) {
        std::fputs(USAGE, stderr);
        return 2;
    }

    Screen screen(options->frames == 0);
    Console console;
    Scene scene(options->project, !screen.has_window());
    console.listen_to(scene.scripts);
    Editor editor(scene, screen, console, options->save_file);

    if (!options->api.empty()) scene.scripts.save_declarations(options->api);
    scene.scripts.set_option(PLAIT_OPTION_WATCH, true);
    scene.scripts.load((scene.project / "scripts").string());
    build_level(scene, console);
    editor.press("Play");

    if (screen.has_window()) {
        play_until_closed(scene, screen, editor);
        return 0;
    }

    if (!play_unattended(scene, screen, editor, *options)) return 1;
    if (!run_commands(screen, editor, *options)) return 1;
    if (!options->picture.empty()) {
        screen.begin_frame(FRAME_SECONDS);
        editor.draw();
        if (!screen.save_frame(options->picture)) return 1;
    }
    std::printf("%d errors\n", console.error_count());
    return console.error_count() > 0 ? 1 : 0;
}
